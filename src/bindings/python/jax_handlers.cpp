// Each handler calls one routine on the arrays that tegula/_jax/routines.py declares. The last result takes
// the statuses. XLA's threads call them, at any time, and without the GIL.
#include "src/bindings/python/jax_handlers.hpp"

#include <array>
#include <complex>
#include <utility>

#include "src/bindings/python/jax_call.hpp"
#include "tegula/tegula.hpp"

namespace tegula::python {
namespace {

namespace nb = nanobind;

template <class T>
struct Vectors : StackView<T> {
  explicit Vectors(XlaArray array) : StackView<T>(array.vectors<T>()) {}
};

template <class T>
MatrixView<T> first_of(const StackView<T>& matrices) {
  return matrices[0];
}

template <class T>
std::span<T> first_of(const Vectors<T>& vectors) {
  return {vectors[0].data(), static_cast<std::size_t>(vectors[0].rows())};
}

/// Calls the routine on stacks, or that on one matrix, which waits less. The status has gone to the scope.
template <class Routine, class First, class... Others>
void run(const Routine& routine, const First& first, const Others&... others) {
  if (first.count() == 1) {
    static_cast<void>(routine(first_of(first), first_of(others)...));
  } else {
    static_cast<void>(routine(first, others...));
  }
}

Uplo uplo_of(const XlaCall& call) { return call.integer("lower") != 0 ? Uplo::lower : Uplo::upper; }

Op op_of(const XlaCall& call) {
  const Index trans = call.integer("trans");
  return trans == 0 ? Op::none : trans == 1 ? Op::transpose : Op::adjoint;
}

/// As many eigenvalues as `w` has room for.
template <class R>
EigenOptions subset_of(const XlaCall& call, Index order, const Vectors<R>& w) {
  const Index begin = call.integer("begin");
  const Index count = w.first().rows();
  return count == order ? EigenOptions{} : EigenOptions{.subset = IndexRange{begin, begin + count}};
}

template <class T>
struct Routines {
  static StackView<const T> input(const XlaCall& call, Index number) {
    return call.argument(number).matrices<const T>();
  }
  static StackView<T> output(const XlaCall& call, Index number) { return call.result(number).matrices<T>(); }
  /// The first argument, which becomes the first result.
  static StackView<T> work(const XlaCall& call) { return call.in_place(0, 0).matrices<T>(); }

  static void potrf(const XlaCall& call) {
    run([&](auto a) { return tegula::potrf<T>(uplo_of(call), a); }, work(call));
  }

  static void potrs(const XlaCall& call) {
    run([&](auto b, auto a) { tegula::potrs<T>(uplo_of(call), a, b); }, work(call), input(call, 1));
  }

  static void potri(const XlaCall& call) {
    run([&](auto a) { return tegula::potri<T>(uplo_of(call), a); }, work(call));
  }

  static void getrf(const XlaCall& call) {
    run([](auto a, auto pivots) { return tegula::getrf<T>(a, pivots); }, work(call),
        Vectors<Index>(call.result(1)));
  }

  static void getrs(const XlaCall& call) {
    run([&](auto b, auto a, auto pivots) { tegula::getrs<T>(op_of(call), a, pivots, b); }, work(call),
        input(call, 1), Vectors<const Index>(call.argument(2)));
  }

  static void getri(const XlaCall& call) {
    run([](auto a, auto pivots) { return tegula::getri<T>(a, pivots); }, work(call),
        Vectors<const Index>(call.argument(1)));
  }

  static void trsm(const XlaCall& call) {
    const Diag diag = call.integer("unit") != 0 ? Diag::unit : Diag::non_unit;
    run([&](auto b, auto a) { tegula::trsm<T>(Side::left, uplo_of(call), op_of(call), diag, 1, a, b); },
        work(call), input(call, 1));
  }

  static void geqrf(const XlaCall& call) {
    run([](auto a, auto tau) { tegula::geqrf<T>(a, tau); }, work(call), Vectors<T>(call.result(1)));
  }

  static void ungqr(const XlaCall& call) {
    const Vectors<const T> tau(call.argument(1));
    run([&](auto a, auto own) { tegula::ungqr<T>(tau.first().rows(), a, own); }, work(call), tau);
  }

  static void gels(const XlaCall& call) {
    run([](auto a, auto b) { return tegula::gels<T>(Op::none, a, b); }, work(call),
        call.in_place(1, 1).matrices<T>());
  }

  static void gesvd(const XlaCall& call) {
    const Vectors<Real<T>> s(call.result(0));
    const auto routine = [](auto... arrays) { return tegula::gesvd<T>(arrays...); };
    if (call.result_count() == 2) return run(routine, input(call, 0), s);
    run(routine, input(call, 0), s, output(call, 1), output(call, 2));
  }

  static void heevd(const XlaCall& call) {
    const StackView<const T> a = input(call, 0);
    const Vectors<Real<T>> w(call.result(0));
    const EigenOptions subset = subset_of(call, a.first().rows(), w);
    const auto routine = [&](auto... arrays) { return tegula::heevd<T>(uplo_of(call), arrays..., subset); };
    if (call.result_count() == 2) return run(routine, a, w);
    run(routine, a, w, output(call, 1));
  }

  static void hegvd(const XlaCall& call) {
    const StackView<const T> a = input(call, 1);
    const Vectors<Real<T>> w(call.result(1));
    const EigenOptions subset = subset_of(call, a.first().rows(), w);
    const auto pencil = static_cast<Pencil>(call.integer("pencil"));
    const auto routine = [&](auto... arrays) {
      return tegula::hegvd<T>(pencil, uplo_of(call), arrays..., subset);
    };
    if (call.result_count() == 3) return run(routine, a, work(call), w);
    run(routine, a, work(call), w, output(call, 2));
  }

  using Entry = std::pair<const char*, void (*)(const XlaCall&)>;
  static constexpr std::array<Entry, 13> all{{{"potrf", potrf},
                                              {"potrs", potrs},
                                              {"potri", potri},
                                              {"getrf", getrf},
                                              {"getrs", getrs},
                                              {"getri", getri},
                                              {"trsm", trsm},
                                              {"geqrf", geqrf},
                                              {"ungqr", ungqr},
                                              {"gels", gels},
                                              {"gesvd", gesvd},
                                              {"heevd", heevd},
                                              {"hegvd", hegvd}}};
};

void run_in_type(std::size_t routine, const XlaCall& call) {
  switch (call.argument(0).type()) {
    case XLA_FFI_DataType_F32:
      return Routines<float>::all.at(routine).second(call);
    case XLA_FFI_DataType_F64:
      return Routines<double>::all.at(routine).second(call);
    case XLA_FFI_DataType_C64:
      return Routines<std::complex<float>>::all.at(routine).second(call);
    case XLA_FFI_DataType_C128:
      return Routines<std::complex<double>>::all.at(routine).second(call);
    default:
      throw InvalidArgument(Routines<float>::all.at(routine).first, "a", "has a type that no routine takes");
  }
}

/// The arrays tell the library which device it is.
void run_in_scope(std::size_t routine, bool is_on_gpu, XlaCall& call) {
  if (call.argument(0).is_empty()) return;  // as under a vmap of no members
  if (is_on_gpu && !TEGULA_WITH_CUDA)
    throw DeviceError("the arrays are on a GPU, but Tegula was built without CUDA");
  StreamOptions options{.info = call.result(call.result_count() - 1).statuses()};
  if (is_on_gpu) options.allocator = call.allocator();
  const OnStream scope(is_on_gpu ? call.stream() : nullptr, std::move(options));
  run_in_type(routine, call);
}

template <std::size_t Routine, bool IsOnGpu>
XLA_FFI_Error* handler(XLA_FFI_CallFrame* frame) {
  return answer(frame, [](XlaCall& call) { run_in_scope(Routine, IsOnGpu, call); });
}

template <std::size_t... Routine>
nb::list handlers(std::index_sequence<Routine...>) {
  nb::list found;
  const auto add = [&](std::size_t routine, const char* platform, XLA_FFI_Handler* function) {
    found.append(nb::make_tuple(Routines<float>::all.at(routine).first, platform,
                                nb::capsule(reinterpret_cast<void*>(function))));
  };
  (add(Routine, "cpu", handler<Routine, false>), ...);
  (add(Routine, "CUDA", handler<Routine, true>), ...);
  return found;
}

}  // namespace

void define_jax_handlers(nb::module_& m) {
  m.def("jax_handlers", [] { return handlers(std::make_index_sequence<Routines<float>::all.size()>()); });
}

}  // namespace tegula::python
