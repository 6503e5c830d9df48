#include "src/runtime/starpu/relay.hpp"

#include <starpu.h>

#include <algorithm>
#include <array>
#include <bit>

#include "src/runtime/starpu/simulation.hpp"

namespace tegula::runtime {
namespace {

/// A smaller copy is over before the next round could be told to begin.
constexpr Index least_bytes = Index{4} << 20;

/// StarPU runs its tasks on no worker. It only brings their first operand to the node.
starpu_codelet& fetch_to(unsigned node) {
  static auto& codelets = *[] {
    auto* const all = new std::array<starpu_codelet, STARPU_MAXNODES>{};  // StarPU keeps pointers
    for (int i = 0; starpu_codelet & codelet : *all) {
      codelet.name = "tegula_relay";
      codelet.where = STARPU_NOWHERE;
      codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
      codelet.specific_nodes = 1;
      codelet.nodes[0] = i++;
      codelet.nodes[1] = codelet.nodes[2] = -1;
    }
    return all;
  }();
  return codelets[node];
}

/// StarPU's void data, with copies that are synchronous. It would make an event for any other, and never
/// destroy it.
starpu_data_interface_ops& token_interface() {
  static starpu_data_copy_methods methods{};
  static starpu_data_interface_ops interface = [] {
    methods.ram_to_ram = methods.ram_to_cuda = methods.cuda_to_ram =
        methods.cuda_to_cuda = [](void*, unsigned, void*, unsigned) { return 0; };
    starpu_data_interface_ops own = starpu_interface_void_ops;
    if (!is_simulated) own.copy_methods = &methods;
    return own;
  }();
  return interface;
}

}  // namespace

Relay::~Relay() {
  for (const auto& [key, token] : tokens_)
    starpu_data_unregister_no_coherency(static_cast<starpu_data_handle_t>(token));
}

void Relay::write(TileHandle panel, unsigned node, Index bytes) {
  holders_[panel.native()].assign(bytes >= least_bytes ? 1 : 0, node);
}

void* Relay::read(TileHandle panel, unsigned node) {
  std::vector<unsigned>& holders = holders_[panel.native()];
  if (holders.empty() || holders.front() == node) return nullptr;
  if (std::ranges::find(holders, node) == holders.end()) {
    holders.push_back(node);
    pass_on(panel, holders);
  }
  return token(panel, node);
}

void* Relay::token(TileHandle panel, unsigned node) {
  void*& known = tokens_[{panel.native(), node}];
  if (known != nullptr) return known;
  starpu_data_handle_t handle = nullptr;
  starpu_data_register(&handle, STARPU_MAIN_RAM, nullptr, &token_interface());
  starpu_data_set_sequential_consistency_flag(handle, 1);
  return known = handle;
}

/// Brings the panel to the last of the holders. Round r serves holder 2^r + s, once the copy that
/// holder s sent or received in the round before has ended. sources.hpp says why it then comes from s.
void Relay::pass_on(TileHandle panel, std::span<const unsigned> holders) {
  const std::size_t turn = holders.size() - 1;
  const std::size_t round_before = std::bit_floor(turn) / 2;
  starpu_task* const task = starpu_task_create();
  task->cl = &fetch_to(holders.back());
  task->priority = starpu_sched_get_max_priority();
  const auto add = [&](void* handle, starpu_data_access_mode mode) {
    task->handles[task->nbuffers] = static_cast<starpu_data_handle_t>(handle);
    task->modes[task->nbuffers++] = mode;
  };
  add(panel.native(), STARPU_R);
  add(token(panel, holders.back()), STARPU_W);
  if (round_before > 0) add(token(panel, holders[round_before + turn % round_before]), STARPU_R);
  [[maybe_unused]] const int status = starpu_task_submit(task);  // it needs no worker
}

}  // namespace tegula::runtime
