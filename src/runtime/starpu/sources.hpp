// From which GPU a tile is copied when several have it. StarPU takes the one with the fastest link, and of
// equals the first, which would then serve all others. Of equals, we let it take only the farthest that is a
// power of two behind the target, counting round the GPUs. If the GPUs ask in turn, as Relay has them do,
// a tile then spreads as in a binomial tree.
#pragma once

namespace tegula::runtime {

/// Whether a copy between these GPUs is faster than one from the host. Otherwise it may in truth go through
/// the host.
bool is_nearer_than_host(unsigned source_node, unsigned target_node);

/// False if StarPU might abort on a refusal. It must then do without the hook.
bool may_refuse_sources();

/// StarPU's hook `can_copy`, which it asks of each valid replica. `source` and `target` are replicas.
int may_be_source(void* source, unsigned source_node, void* target, unsigned target_node,
                  unsigned handling_node);

}  // namespace tegula::runtime
