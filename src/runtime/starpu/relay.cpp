#include "src/runtime/starpu/relay.hpp"

#include <starpu.h>

#include <algorithm>
#include <array>
#include <bit>

#include "src/runtime/starpu/simulation.hpp"
#include "src/runtime/starpu/sources.hpp"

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
  holders_[panel.native()] = {std::vector<unsigned>(bytes >= least_bytes ? 1 : 0, node)};
}

/// Round r serves holder 2^r + s, once the copy that holder s sent or received in the round before has ended.
/// sources.hpp says why it then comes from s.
std::optional<Token> Relay::read(TileHandle panel, unsigned node, unsigned home, Index bytes) {
  if (!holders_.contains(panel.native())) {
    if (node == home || bytes < least_bytes) return {};
    // Our own fetches would all start at once. A job's keep to the order of priorities.
    holders_[panel.native()] = {{node}, true};
    return Token{token(panel, node), true};
  }
  auto& [holders, is_from_home] = holders_[panel.native()];
  if (holders.empty() || holders.front() == node) return {};
  if (is_from_home && (node == home || !is_nearer_than_host(holders.front(), node))) return {};
  if (std::ranges::find(holders, node) == holders.end()) {
    const std::size_t turn = holders.size();
    const std::size_t round_before = std::bit_floor(turn) / 2;
    const std::size_t awaited = round_before > 0 ? round_before + turn % round_before : 0;
    fetch(panel, node, awaited > 0 || is_from_home ? token(panel, holders[awaited]) : nullptr);
    holders.push_back(node);
  }
  return Token{token(panel, node), false};
}

void* Relay::token(TileHandle panel, unsigned node) {
  void*& known = tokens_[{panel.native(), node}];
  if (known != nullptr) return known;
  starpu_data_handle_t handle = nullptr;
  starpu_data_register(&handle, STARPU_MAIN_RAM, nullptr, &token_interface());
  starpu_data_set_sequential_consistency_flag(handle, 1);
  return known = handle;
}

/// Brings the panel to the node, once the token has been written, if there is one.
void Relay::fetch(TileHandle panel, unsigned node, void* awaited) {
  starpu_task* const task = starpu_task_create();
  task->cl = &fetch_to(node);
  task->priority = starpu_sched_get_max_priority();
  const auto add = [&](void* handle, starpu_data_access_mode mode) {
    task->handles[task->nbuffers] = static_cast<starpu_data_handle_t>(handle);
    task->modes[task->nbuffers++] = mode;
  };
  add(panel.native(), STARPU_R);
  add(token(panel, node), STARPU_W);
  if (awaited != nullptr) add(awaited, STARPU_R);
  [[maybe_unused]] const int status = starpu_task_submit(task);  // it needs no worker
}

}  // namespace tegula::runtime
