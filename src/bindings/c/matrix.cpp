// Views and allocations, for C.
#include <map>
#include <memory>
#include <mutex>

#include "src/bindings/c/arguments.hpp"

using namespace tegula;
using c::Arguments;

namespace {

tegula_matrix view(int type, const void* data, Index rows, Index cols, Index ld) {
  return {const_cast<void*>(data), rows, cols, ld, type, TEGULA_COLUMN_MAJOR, nullptr, {}};
}

struct Allocations {
  std::mutex mutex;
  std::map<void*, std::shared_ptr<void>> owners;
};

Allocations& allocations() {
  static auto& instance = *new Allocations;  // the program's exit handlers may still free
  return instance;
}

}  // namespace

tegula_matrix tegula_smatrix(const float* data, int64_t rows, int64_t cols, int64_t ld) {
  return view(TEGULA_FLOAT, data, rows, cols, ld);
}
tegula_matrix tegula_dmatrix(const double* data, int64_t rows, int64_t cols, int64_t ld) {
  return view(TEGULA_DOUBLE, data, rows, cols, ld);
}
tegula_matrix tegula_cmatrix(const void* data, int64_t rows, int64_t cols, int64_t ld) {
  return view(TEGULA_COMPLEX_FLOAT, data, rows, cols, ld);
}
tegula_matrix tegula_zmatrix(const void* data, int64_t rows, int64_t cols, int64_t ld) {
  return view(TEGULA_COMPLEX_DOUBLE, data, rows, cols, ld);
}
tegula_matrix tegula_imatrix(const int64_t* data, int64_t rows, int64_t cols, int64_t ld) {
  return view(TEGULA_INT64, data, rows, cols, ld);
}

tegula_stack tegula_strided_stack(tegula_matrix first, int64_t count, int64_t stride) {
  return {count, nullptr, first, stride};
}
tegula_stack tegula_list_stack(const tegula_matrix* list, int64_t count) { return {count, list, {}, 0}; }

tegula_matrix tegula_block_cyclic_matrix(int type, void* const* parts, int64_t part_count, int64_t rows,
                                         int64_t cols, int64_t width, int64_t ld) {
  return {nullptr, rows, cols, ld, type, TEGULA_BLOCK_CYCLIC, nullptr, {{}, parts, part_count, width}};
}

int64_t tegula_columns_of_part(int64_t cols, int64_t width, int64_t part_count, int64_t part) {
  if (cols < 0 || width < 1 || part < 0 || part >= part_count || width > INT64_MAX / part_count) return -1;
  return columns_of_part(cols, width, part_count, part);
}

tegula_status tegula_allocate(int type, int64_t rows, int64_t cols, int memory, int device,
                              tegula_matrix* matrix) {
  return c::guarded("allocate", [&](const Arguments& x) {
    tegula_matrix& result = x.at("matrix", matrix);
    const auto where = x.flag<Memory>("memory", memory, TEGULA_PAGEABLE, TEGULA_DEVICE);
    const auto allocate = [&]<class T>(T) {
      const auto owner =
          std::make_shared<Matrix<T>>(rows, cols, where, device == -1 ? std::nullopt : std::optional(device));
      const std::scoped_lock lock(allocations().mutex);
      if (owner->data() != nullptr) allocations().owners[owner->data()] = owner;
      result = view(type, owner->data(), rows, cols, owner->view().ld());
      return Status();
    };
    return type == TEGULA_INT64 ? allocate(Index()) : x.with_type("type", type, allocate);
  });
}

tegula_status tegula_free(void* data) {
  return c::guarded("free", [&](const Arguments& x) {
    const std::scoped_lock lock(allocations().mutex);
    if (data != nullptr && allocations().owners.erase(data) == 0)
      x.refuse("data", "is not from tegula_allocate, or has been freed already");
    return Status();
  });
}
