// tegula bench
#include "src/cli/command.hpp"

#include <algorithm>
#include <cstdio>
#include <memory>

#include "src/cli/bench/gpu.hpp"
#include "src/cli/bench/measure.hpp"
#include "src/cli/bench/report.hpp"
#include "src/cli/bench/routines.hpp"
#include "src/cli/support/eigen_flags.hpp"
#include "src/cli/support/error.hpp"
#include "src/cli/support/memory.hpp"
#include "tegula/runtime.hpp"

namespace tegula::cli {
namespace {

constexpr int usual_repeat = 3;
/// A call on a stack can be so short that the median of three is noise.
constexpr double seconds_for_stacks = 0.25;

struct Request {
  std::string routine;
  std::vector<Index> sizes;
  std::optional<Index> m;
  std::string precision = "d";
  std::string where = "host";
  std::optional<Index> block;
  std::optional<Index> count;
  std::optional<int> repeat;
  bool values_only = false;
  EigenOptions eigen;
  bool check = false;
  bool peer = false;
  std::optional<SvdRoutine> peer_routine;
  bool json = false;

  ProblemSpec spec(Index n) const {
    const Memory on_host = where == "pinned" ? Memory::pinned : Memory::pageable;
    ProblemSpec all{m.value_or(n), n, where == "device" ? Memory::device : on_host, values_only, eigen};
    if (where == "cyclic") all.block = block.value_or(default_block);
    all.count = count;
    return all;
  }

  std::optional<IndexRange> index() const {
    const auto* range = std::get_if<IndexRange>(&eigen.subset);
    return range != nullptr ? std::optional(*range) : std::nullopt;
  }
};

/// Such as "heevd and hegvd".
std::string routines_that(bool (Routine<double>::*has_property)() const) {
  const std::vector<std::string> names = routine_names(has_property);
  std::string list = names.front();
  for (std::size_t i = 1; i < names.size(); ++i) list += (i + 1 < names.size() ? ", " : " and ") + names[i];
  return list;
}

template <Scalar T>
void require_flags(const Routine<T>& routine, const Request& request) {
  const std::string& name = request.routine;
  if (request.m && !routine.rectangular()) throw BadInput("-m: {} takes only square matrices", name);
  if (request.values_only && !routine.has_vectors()) {
    throw BadInput("--values-only is for {}, not for {}", routines_that(&Routine<double>::has_vectors), name);
  }
  if (!routine.has_eigen_options() && (request.index() || request.eigen.stages != Stages::automatic)) {
    throw BadInput("{} is for {}, not for {}", request.index() ? "--index" : "--stages",
                   routines_that(&Routine<double>::has_eigen_options), name);
  }
  if (request.peer_routine && routine.flags != Flags::svd) {
    throw BadInput("--peer-routine is for gesvd, not for {}", name);
  }
  if (request.count && !routine.stackable()) {
    throw BadInput("--count is for {}, not for {}", routines_that(&Routine<double>::stackable), name);
  }
  if (request.count && request.where == "cyclic")
    throw BadInput("--count: a stack takes no block-cyclic matrix");
  if (request.count && request.eigen.stages != Stages::automatic) {
    throw BadInput("--stages is for one matrix; with --count, {} chooses its own", name);
  }
  if (request.block && request.where != "cyclic") throw BadInput("--block is for --where cyclic");
  if (request.peer && request.where == "cyclic") throw BadInput("--peer: it takes no block-cyclic matrix");
  for (const Index n : request.sizes) require_index_within(request.eigen, n);
}

SvdRoutine choose_svd_routine(const Request& request, const Machine& node) {
  const bool on_gpu = !node.cuda_devices().empty();
  const SvdRoutine routine = request.peer_routine.value_or(on_gpu ? SvdRoutine::gesvdp : SvdRoutine::gesdd);
  if (on_gpu && routine == SvdRoutine::gesdd) {
    throw BadInput("--peer-routine gesdd is LAPACK's, which is the peer only with --gpus 0");
  }
  if (!on_gpu && routine == SvdRoutine::gesvdp) {
    throw BadInput("--peer-routine gesvdp is cuSOLVER's, and needs a GPU: {}", gpu::why_none(node));
  }
  return routine;
}

/// Refuses the whole list of sizes before any of it takes time.
template <Scalar T>
void require_room(const Routine<T>& routine, const Request& request, const Machine& node) {
  const ProblemSpec spec = request.spec(*std::max_element(request.sizes.begin(), request.sizes.end()));
  const double workspace = node.cuda_devices().empty() ? routine.workspace.entries(spec.m, spec.n) : 0;
  double arguments = routine.arguments.entries(spec.m, spec.n);
  std::string purpose = fmt::format("{}{} of size {} x {}", request.precision, routine.name, spec.m, spec.n);
  if (spec.count) {
    // Beside small matrices, their vectors count too.
    arguments = (arguments + 2 * static_cast<double>(spec.m + spec.n)) * static_cast<double>(*spec.count);
    purpose += fmt::format(" with --count {}", *spec.count);
  }
  double bytes = sizeof(T) * (arguments + workspace);
  const bool is_dealt_out = spec.block && !node.cuda_devices().empty();
  if (spec.memory != Memory::device && !is_dealt_out) return require_memory(bytes, purpose);
  if (is_dealt_out) bytes /= static_cast<double>(node.cuda_devices().size());
  if (node.cuda_devices().empty()) throw BadInput("--where device needs a GPU: {}", gpu::why_none(node));
  const Device device = node.cuda_devices().front();
  if (bytes > static_cast<double>(device.free_bytes)) {
    throw BadInput("{} needs {} on GPU {}, but only {} is free; try --where pinned", purpose,
                   format_bytes(bytes), device.id, format_bytes(static_cast<double>(device.free_bytes)));
  }
  if (spec.count && request.check) require_memory(bytes, "the check of " + purpose);
}

/// Our own result stands if the peer cannot run, as when the matrix is larger than the GPU.
template <Scalar T>
void add_peer(Problem<T>& problem, Memory memory, SvdRoutine svd, const Protocol& protocol,
              Measurement& result) {
  release_memory();
  const auto peer =
      protocol.on_gpu ? cuda_peer<T>(memory, svd, problem.count().has_value()) : lapack_peer<T>(svd);
  try {
    result.peer_seconds = measure_peer(problem, *peer, protocol);
  } catch (const Error& error) {
    fmt::print(stderr, "tegula: warning: {} has no time: {}\n", peer->name(), error.what());
  }
  result.peer = peer->name();
  result.peer_version = peer->version();
  if (problem.count()) result.peer_call = peer->stack_method();
}

/// Calls report(run) for each size, with the library as it is configured.
template <Scalar T>
void bench(const Request& request, const std::function<void(Entry)>& report) {
  const Routine<T> routine = find_routine<T>(request.routine);
  require_flags(routine, request);
  const Machine node = machine();  // This starts the runtime, so that no timed call does.
  const SvdRoutine svd = choose_svd_routine(request, node);
  require_room(routine, request, node);
  Protocol protocol{request.repeat.value_or(usual_repeat), {}, !node.cuda_devices().empty()};
  if (request.count && !request.repeat) protocol.least_seconds = seconds_for_stacks;
  if (protocol.on_gpu) gpu::use(node.cuda_devices().front().id);

  for (const Index n : request.sizes) {
    const ProblemSpec spec = request.spec(n);
    if (request.check) protocol.check = affordable_check(std::max(spec.m, n), spec.count.value_or(1));
    release_memory();  // What an earlier size left would count as this one's.
    const auto problem = routine.make(spec);
    Measurement result = measure(*problem, protocol);
    if (request.peer) add_peer(*problem, spec.memory, svd, protocol, result);
    if (request.peer && routine.flags == Flags::svd) result.peer_routine = svd;
    confirm(*problem, protocol, result);

    report({{routine.name, request.precision, routine.rectangular() ? std::optional(spec.m) : std::nullopt, n,
             request.where, request.values_only, request.index(), options(), node, spec.block, spec.count},
            std::move(result)});
  }
}

void bench_in_precision(const Request& request, const std::function<void(Entry)>& report) {
  if (request.precision == "s") return bench<float>(request, report);
  if (request.precision == "d") return bench<double>(request, report);
  if (request.precision == "c") return bench<std::complex<float>>(request, report);
  return bench<std::complex<double>>(request, report);
}

Exit sweep(const Request& request, const std::vector<Options>& combinations) {
  Exit status = Exit::success;
  const bool compares = combinations.size() > 1 && !request.json;
  std::vector<Entry> runs;
  const auto report = [&](Entry run) {
    const auto& [label, result] = runs.emplace_back(std::move(run));
    if (request.json) {
      fmt::print("{}\n", json_line(label, result));
    } else if (!compares) {
      if (runs.size() == 1) fmt::print("{}\n", table_header(request.peer));
      fmt::print("{}\n", table_row(label, result, request.peer));
    }
    flush_standard_output();
    if (result.failure.empty()) return;
    fmt::print(stderr, "tegula: {}{} at n = {}: {}\n", label.precision, label.routine, label.n,
               result.failure);
    status = Exit::numerical_failure;
  };
  const auto compare = [&] {
    if (compares && !runs.empty()) fmt::print("{}\n", comparison(runs));
  };
  try {
    for (const Options& each : combinations) {
      configure(each);
      bench_in_precision(request, report);
    }
  } catch (const std::exception&) {
    compare();  // what has been measured is not lost
    throw;
  }
  compare();
  return status;
}

}  // namespace

Command add_bench(CLI::App& app) {
  const auto request = std::make_shared<Request>();
  const std::vector<std::string> names = routine_names([](const Routine<double>& /*any*/) { return true; });
  const std::string rectangular = routines_that(&Routine<double>::rectangular);

  CLI::App* parser = app.add_subcommand("bench", "Time a routine on random matrices");
  parser->add_option("ROUTINE", request->routine, "The routine")->required()->check(CLI::IsMember(names));
  parser->add_option("-n", request->sizes, "Columns; a list such as 1000,2000 runs each")
      ->type_name("N")
      ->required()
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(whole_number(0));
  parser->add_option("-m", request->m, "Rows, for " + rectangular + "; N by default")
      ->type_name("M")
      ->transform(whole_number(0));
  parser
      ->add_option("--count", request->count,
                   "A stack of K matrices in one call, for " + routines_that(&Routine<double>::stackable))
      ->type_name("K")
      ->transform(whole_number(1));
  parser->add_option("--precision", request->precision, "LAPACK's letter")
      ->check(CLI::IsMember({"s", "d", "c", "z"}))
      ->capture_default_str();
  parser->add_option("--where", request->where, "The memory that holds the matrices")
      ->check(CLI::IsMember({"host", "pinned", "device", "cyclic"}))
      ->capture_default_str();
  parser->add_option("--block", request->block, "The columns of a block, for --where cyclic")
      ->type_name("N")
      ->transform(whole_number(1))
      ->default_str(std::to_string(default_block));
  parser->add_flag("--values-only", request->values_only, "No vectors; for hetrd_2stage, no Q");
  add_index_flag(*parser, request->eigen);
  add_stages_flag(*parser, request->eigen);
  parser->add_option("--repeat", request->repeat, "Timed calls after the warm-up; the median is shown")
      ->type_name("R")
      ->transform(whole_number(1))
      ->default_str(std::to_string(usual_repeat));
  parser->add_flag("--check", request->check, "Compute the result's scaled error; below 30 passes");
  parser->add_flag("--peer", request->peer, "Also time cuSOLVER, or LAPACK where no GPU is in use");
  const auto choose_peer = [request](const std::string& name) {
    request->peer = true;
    for (const SvdRoutine routine : {SvdRoutine::gesdd, SvdRoutine::gesvd, SvdRoutine::gesvdp}) {
      if (name == name_of(routine)) request->peer_routine = routine;
    }
  };
  parser
      ->add_option_function<std::string>("--peer-routine", choose_peer,
                                         "For gesvd: --peer, with this routine of LAPACK or cuSOLVER")
      ->check(CLI::IsMember({"gesdd", "gesvd", "gesvdp"}));
  parser->add_flag("--json", request->json, "Print a JSON object a line");
  return {parser, nullptr,
          [request](const std::vector<Options>& combinations) { return sweep(*request, combinations); }};
}

}  // namespace tegula::cli
