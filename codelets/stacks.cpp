#include "codelets/stacks.hpp"

#include <cstdint>

#include "codelets/submit.hpp"

namespace tegula::task {
namespace {

using kernels::stacks::Job;
using kernels::stacks::Member;
using kernels::stacks::Operand;
using kernels::stacks::Routine;

/// Calls work(T) for the precision's T.
template <class Work>
auto in_precision(char precision, Work work) {
  if (precision == 's') return work(float{});
  if (precision == 'd') return work(double{});
  return precision == 'c' ? work(std::complex<float>{}) : work(std::complex<double>{});
}

/// The job with the addresses that its tiles have on a worker. `buffers` are in the order of run_stack.
Job located(const StackTask& work, runtime::Buffers buffers) {
  Job job = work.job;
  std::size_t next = 0;
  job.info = reinterpret_cast<Index*>(buffers[next++].data);
  const Tile<Member> table = work.table ? tile_of<Member>(buffers[next++], {}) : Tile<Member>{};
  for (std::size_t i = 0; i < job.operands.size(); ++i) {
    Operand& operand = job.operands[i];
    if (work.table) operand.list = table.data + static_cast<Index>(i) * job.count;
    const StackTask::Travel& travel = work.travels[i];
    if (!travel.tile) continue;
    const Tile<std::byte> buffer = buffers[next++];
    operand.base = reinterpret_cast<std::intptr_t>(buffer.data);
    if (!travel.follows_columns) continue;
    operand.first.ld = buffer.ld / travel.entry_bytes;
    if (operand.stride != 0) operand.stride = buffer.ld * (buffer.cols / job.count);
  }
  return job;
}

/// Multiply-adds for each of m n min(m, n).
double weight_of(const Job& job) {
  switch (job.request.routine) {
    case Routine::potrs:
    case Routine::getrs:
    case Routine::trsm:
      return 0;
    case Routine::potrf:
    case Routine::posv:
      return 1.0 / 6;
    case Routine::getrf:
    case Routine::gesv:
      return 1.0 / 3;
    case Routine::heevd:
      return job.operands[2].cols > 0 ? 2.5 : 1;
    case Routine::hegvd:
    case Routine::gesvd:
      return 4.5;
    default:
      return 1;
  }
}

Tile<std::byte> shaped_as(Tile<std::byte> member, Tile<std::byte> packed) {
  return {packed.data, member.rows, member.cols, member.rows};
}

}  // namespace

double stack_flops(char precision, const Job& job) {
  constexpr double overhead = 24;  // of each entry, in multiply-adds of the inner loops
  const double order = std::min(job.operands[0].rows, job.operands[0].cols);
  const double weight = weight_of(job);
  const auto entries = [&](std::size_t i) {
    return static_cast<double>(job.operands[i].rows) * job.operands[i].cols;
  };
  const bool is_spectral = job.request.routine >= Routine::gesvd;
  const double solved = is_spectral ? 0 : entries(1) + entries(2);
  const double count = entries(0) * (weight * (order + overhead) + 1) + solved * (order + 1) + overhead;
  return (precision == 'c' || precision == 'z' ? 8 : 2) * count;
}

Index stack_work_bytes(char precision, const Job& job, bool on_gpu) {
  return in_precision(precision, [&]<class T>(T) { return kernels::stacks::work_bytes<T>(job, on_gpu); });
}

void run_stack(Graph& graph, char precision, const StackTask& work, Block<Index> info, bool on_gpu) {
  runtime::Task task;
  task.name = graph.routine();
  task.cost.flops = static_cast<double>(work.job.count) * stack_flops(precision, work.job);
  task.cost.single = precision == 's' || precision == 'c';
  // A core takes only a few members at a time.
  task.cost.gpu_scratch = kernels::scratch_bytes<std::byte>(stack_work_bytes(precision, work.job, on_gpu),
                                                            on_gpu ? work.job.count : 1);
  const auto use = [&](const auto& block, Access access) {
    task.operands.push_back({&block.storage(), block.region(), access});
  };
  use(info, Access::write);
  if (work.table) use(*work.table, Access::read);
  for (const StackTask::Travel& travel : work.travels) {
    if (travel.tile) use(*travel.tile, travel.is_written ? Access::update : Access::read);
  }
  const auto kernel = [=](auto& worker, runtime::Buffers buffers) {
    in_precision(precision, [&]<class T>(T) { kernels::stacks::run<T>(worker, located(work, buffers)); });
  };
  task.on_cpu = kernel;
#if TEGULA_WITH_CUDA
  task.on_cuda = kernel;
#endif
  graph.add(std::move(task));
}

void pack(Graph& graph, Block<std::byte> member, Block<std::byte> packed) {
  const auto kernel = [](auto& worker, Tile<std::byte> to, Tile<std::byte> from) {
    kernels::copy_bytes(worker, from, shaped_as(from, to));
  };
  submit<On::cores_or_cuda>(graph, "pack", {}, kernel, write(packed), read(member));
}

void unpack(Graph& graph, Block<std::byte> packed, Block<std::byte> member) {
  const auto kernel = [](auto& worker, Tile<std::byte> to, Tile<std::byte> from) {
    kernels::copy_bytes(worker, shaped_as(to, from), to);
  };
  submit<On::cores_or_cuda>(graph, "unpack", {}, kernel, write(member), read(packed));
}

}  // namespace tegula::task
