// A panel of the indefinite factorization on a core, which owns all rows.
#include <array>
#include <numeric>

#include "kernels/cpu/level2.hpp"
#include "kernels/indefinite/bunch_kaufman.hpp"

namespace tegula::kernels {
namespace {

using indefinite::Candidate;

template <Scalar T>
class Core {
 public:
  Core(Cpu& worker, indefinite::Form form, Tile<T> l)
      : form_(form), l_(l), product_(scratch<T>(worker, l.rows, 1).data) {
    std::iota(rows_at_.begin(), rows_at_.end(), 0);
  }

  template <class Visit>
  void for_each_row(Visit visit) const {
    for (int i = 0; i < l_.rows; ++i) visit(i);
  }

  template <class Visit>
  void for_each_entry(int cols, Visit visit) const {
    for (int j = 0; j < cols; ++j) for_each_row([&](int i) { visit(i, j); });
  }

  template <class Weight, class Load, class Judge>
  Candidate search(int cols, Weight weight, Load load, Judge judge) {
    for (int j = 0; j < cols; ++j) weights_[j] = std::bit_cast<T>(weight(j));
    if (cols > 0) gemv(T{1}, l_.block(0, 0, l_.rows, cols), weights_.data(), T{0}, product_);
    Candidate best;
    for_each_row([&](int i) {
      const Candidate own = judge(i, load(i), number(cols > 0 ? product_[form_.index(i, l_.rows)] : T{0}));
      if (own.beats(best)) best = own;
    });
    return best;
  }

  static void remember(int /*row*/, int /*col*/, Number<T> /*multiplier*/) {}
  static void meet() {}
  static bool leads() { return true; }
  int row_at(int position) const { return rows_at_[position]; }
  void seat(int row, int position) {
    if (position < lasyf_most_columns) rows_at_[position] = row;
  }

 private:
  indefinite::Form form_;
  Tile<T> l_;
  T* product_;
  std::array<T, lasyf_most_columns> weights_{};
  std::array<int, lasyf_most_columns> rows_at_{};
};

}  // namespace

template <Scalar T>
void lasyf(Cpu& worker, PanelPlace place, const PanelOperands<T>& operands) {
  const indefinite::Panel<T> panel(worker, place, operands);
  Core<T> core(worker, place.form, operands.l);
  indefinite::BunchKaufman(panel, core).run();
}

#define INSTANTIATE(T) template void lasyf(Cpu&, PanelPlace, const PanelOperands<T>&);
TEGULA_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace tegula::kernels
