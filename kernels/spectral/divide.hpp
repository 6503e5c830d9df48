// Divide and conquer, down to single rows, with Gu and Eisenstat's stable eigenvectors. Each merge solves
// diag(values) + rho z zᵀ, and needs only the first and last entry of its children's eigenvectors. So the
// whole tree is solved here in O(n²), a level at a time, and the products are left to
// kernels/spectral/merge.hpp.
//
// Each merge works in a unit of its own, a power of two near rho. What deflates is judged beside the member's
// own value, never beside the largest, so the small eigenpairs of a graded matrix keep their digits.
//
// A class of rules says how the matrix is torn and what deflates: kernels/spectral/divide_tridiagonal.hpp
// explains its members, and kernels/spectral/divide_bidiagonal.hpp has the other one.
#pragma once

#include <cmath>

#include "kernels/spectral/sturm.hpp"
#include "kernels/spectral/tree.hpp"

namespace tegula::kernels::divide {

using secular::Pole;
using secular::Root;
using tree::Column;
using tree::Kind;

/// In a merge's unit, no z² and no gap between poles is smaller. That keeps the secular equation in range.
inline constexpr double least_square = 0x1p-200;
inline constexpr double least_unit = 0x1p-1020;

/// The first and last entry of an eigenvector.
struct alignas(16) Ends {
  double first;
  double last;
};

/// An eigenpair of a solved node.
struct Pair {
  double value;
  Ends ends;
  Column column;
};

/// A child's eigenpair in a merge. Each turns into one eigenpair of the node.
struct Member {
  double value;  ///< once it is active, in the terms of the poles
  double z;
  Ends ends;
  double norm_before;  ///< of z in the group so far
  int pair;
  int group;
  int rank;  ///< in its class
  short half;
  short storage_class;
  Kind kind;
};

/// What the steps of one level share. The arrays have n entries, of which each node uses those at its rows.
struct Level {
  Tile<double> t;
  double epsilon;
  tree::Tree tree;
  int level;
  Index first_row;   ///< at which the steps begin to count their rows
  Index first_node;  ///< and Deflate its nodes
  Pair* pairs;       ///< in ascending order
  Member* members;
  double* values;  ///< that the members turn into
  Pole* poles;
  Ends* pole_ends;
  Root* roots;
  double* couplings;  ///< z, as the computed roots imply it
  int* counts;        ///< of poles, for each node
  double* rhos;
  double* units;

  TEGULA_ANYWHERE void move(Shift shift) {
    tree.move(shift);
    shift(t.data, pairs, members, values, poles, pole_ends, roots, couplings, counts, rhos, units);
  }

  TEGULA_ANYWHERE Node node_of(Index row) const { return Node::holding(row, tree.n, level); }

  /// The off-diagonal entry between the children.
  TEGULA_ANYWHERE double tie(Node node) const {
    return node.rows().size() == 1 ? 0 : t(node.child(0).rows().end - 1, 1);
  }

  /// Where the member is among its child's stored eigenvectors, plus the child's first row.
  TEGULA_ANYWHERE Index slot(Node node, const Member& member) const {
    return node.child(member.half).rows().begin +
           tree.layouts[node.id()].starts[member.half][member.storage_class] + member.rank;
  }
};

/// Makes each row a solved node of its own.
template <class Rules>
struct Tear : Level {
  TEGULA_ANYWHERE void operator()(Index turn) const {
    const Index i = first_row + turn;
    pairs[i] = {Rules::leaf(*this, i), {1, 1}, {{0, 0}, 0, 0, Kind::copy, 0, 0}};
  }
};

/// Merges the two children's ascending eigenpairs into the node's members.
struct Sort : Level {
  TEGULA_ANYWHERE void operator()(Index turn) const {
    const Index i = first_row + turn;
    const Node node = node_of(i);
    const Index middle = node.child(0).rows().end;
    const short half = i < middle ? 0 : 1;
    const Pair& pair = pairs[i];
    Range other = node.child(1 - half).rows();
    while (other.size() > 0) {
      const Index probe = (other.begin + other.end) / 2;
      const bool is_before = half == 0 ? pairs[probe].value < pair.value : pairs[probe].value <= pair.value;
      other = is_before ? Range{probe + 1, other.end} : Range{other.begin, probe};
    }
    const bool is_alone = node.rows().size() == 1;
    const double u = half == 0 ? pair.ends.last : (tie(node) < 0 ? -1 : 1) * pair.ends.first;
    const Ends ends{half == 0 || is_alone ? pair.ends.first : 0, half == 1 || is_alone ? pair.ends.last : 0};
    members[i + other.begin - middle] = {pair.value, u, ends, 0, static_cast<int>(i),
                                         -1,         0, half, 0, pair.column.kind};
  }
};

/// Goes through one node's members in order, forms the groups, and sorts the members into their classes.
template <class Rules>
struct Deflate : Level {
  struct Group {
    Pole pole;  ///< with the norm of its z in place of the weight
    Ends ends;

    TEGULA_ANYWHERE Group from(int other, auto team) const {
      return {{team.from(other, pole.at), team.from(other, pole.weight)},
              {team.from(other, ends.first), team.from(other, ends.last)}};
    }
  };

  struct Groups {
    int count;
    Group latest;
  };

  TEGULA_ANYWHERE void operator()(Index turn, auto team) const {
    const Index number = first_node + turn;
    const Node node{tree.n, level, number};
    const Range rows = node.rows();
    const Rules rules(*this, node);

    int sizes[2][4] = {};
    Groups groups{};
    for (Index first = rows.begin; first < rows.end; first += team.size) {
      const Index i = first + team.member;
      const bool exists = i < rows.end;
      Member member = members[exists ? i : first];
      if (i + 4 * team.size < rows.end) prefetch(members + i + 4 * team.size);
      const bool is_active = rules.activate(member);
      const bool was_copy = member.kind == Kind::copy;
      member.storage_class = static_cast<short>(is_active ? (was_copy ? 0 : 1) : (was_copy ? 3 : 2));
      // The members that have a bit of their half and class set.
      const int own_kind = 4 * member.half + member.storage_class;
      const unsigned present = team.poll(exists);
      const unsigned bits[] = {team.poll((own_kind & 1) != 0), team.poll((own_kind & 2) != 0),
                               team.poll(own_kind >= 4)};
      TEGULA_UNROLL(8)
      for (int kind = 0; kind < 8; ++kind) {
        unsigned alike = present;
        for (int bit = 0; bit < 3; ++bit) alike &= (kind >> bit & 1) != 0 ? bits[bit] : ~bits[bit];
        if (kind == own_kind)
          member.rank = sizes[kind / 4][kind % 4] + count_bits(alike & bits_below(team.member));
        sizes[kind / 4][kind % 4] += count_bits(alike);
      }
      member.kind = Kind::copy;
      add_to_groups(rules, rows.begin, present & ~bits[1], member, groups, team);
      if (exists) members[i] = member;
    }
    if (team.member > 0) return;
    counts[number] = groups.count;
    rhos[number] = rules.rho();
    units[number] = rules.unit();
    for (int half = 0; half < 2; ++half) {
      int* const starts = tree.layouts[node.id()].starts[half];
      starts[0] = 0;
      for (int i = 1; i < 4; ++i) starts[i] = starts[i - 1] + sizes[half][i - 1];
      tree.layouts[node.child(half).id()].products_begin = starts[1];
      tree.layouts[node.child(half).id()].products_end = starts[3];
    }
  }

  /// Each of the `waiting` members founds a group, or joins the one before it. Few join, so all ask at once
  /// whether they would if the one before were a founder.
  TEGULA_ANYWHERE void add_to_groups(const Rules& rules, Index begin, unsigned waiting, Member& member,
                                     Groups& groups, auto team) const {
    const double sign = member.z < 0 ? -1 : 1;
    Group own{{member.value, fabs(member.z)}, {sign * member.ends.first, sign * member.ends.last}};
    while (waiting != 0) {
      const unsigned earlier = waiting & bits_below(team.member);
      const int last = highest_bit(earlier | 1);
      const Pole before{team.from(last, own.pole.at), team.from(last, own.pole.weight)};
      const bool joins = (earlier != 0 || groups.count > 0) &&
                         rules.joins(earlier != 0 ? before : groups.latest.pole, member);
      const unsigned joiners = waiting & team.poll(joins);
      const unsigned founders = waiting & ((joiners & (0 - joiners)) - 1);  // those before the first joiner
      const unsigned settled = founders != 0 ? founders : waiting & (0 - waiting);
      if ((settled >> team.member & 1) != 0) {
        if (founders == 0) {
          own = groups.latest;
          rotate(own.pole, own.ends, member);
        } else {
          member.kind = Kind::root;
        }
        member.group = founders == 0 ? groups.count - 1 : groups.count + count_bits(earlier);
        poles[begin + member.group] = {own.pole.at, own.pole.weight * own.pole.weight};
        pole_ends[begin + member.group] = own.ends;
      }
      groups = {groups.count + count_bits(founders), own.from(highest_bit(settled), team)};
      waiting -= settled;
    }
  }

  /// A Givens rotation moves the member's z into the group's.
  TEGULA_ANYWHERE static void rotate(Pole& pole, Ends& ends, Member& member) {
    const double norm = sqrt(pole.weight * pole.weight + member.z * member.z);
    const double c = pole.weight / norm;
    const double s = member.z / norm;
    // Each value moves by the lesser part of the gap, so that a small one is never a difference of large
    // ones.
    const bool trade_places = fabs(s) > c;
    const double shift = (member.value - pole.at) * (trade_places ? c * c : s * s);
    const double lower = pole.at + shift;
    const double upper = member.value - shift;
    const Ends kept{c * ends.first + s * member.ends.first, c * ends.last + s * member.ends.last};
    member.ends = {s * ends.first - c * member.ends.first, s * ends.last - c * member.ends.last};
    member.norm_before = pole.weight;
    member.kind = Kind::rotated;
    pole = {trade_places ? upper : lower, norm};
    member.value = trade_places ? lower : upper;
    ends = kept;
  }
};

/// Finds one root of the node's secular equation, and files one child's eigenvector in the tree.
struct Solve : Level {
  TEGULA_ANYWHERE void operator()(Index turn, auto team) const {
    const Index i = first_row + turn;
    const Node node = node_of(i);
    if (team.member == 0) tree.columns(level + 1)[slot(node, members[i])] = pairs[members[i].pair].column;
    const Index begin = node.rows().begin;
    if (i - begin >= counts[node.number]) return;
    const Root root = secular::solve(poles + begin, counts[node.number], rhos[node.number],
                                     static_cast<int>(i - begin), team);
    if (team.member == 0) roots[i] = root;
  }
};

/// Löwner's formula gives the √rho z for which the computed roots are exact.
template <class Rules>
struct Recouple : Level {
  TEGULA_ANYWHERE void operator()(Index turn, auto team) const {
    const Index i = first_row + turn;
    const Node node = node_of(i);
    const Index begin = node.rows().begin;
    const Index end = begin + counts[node.number];
    double value = members[i].value;
    if (members[i].kind == Kind::root)
      value = roots[begin + members[i].group].origin + roots[begin + members[i].group].offset;
    if (team.member == 0)
      values[i] = members[i].kind == Kind::copy ? value : Rules::value(value, units[node.number]);
    if (i >= end) return;
    const double own = poles[i].at;
    double product = 1;
    TEGULA_UNROLL(8)
    for (Index j = begin + team.member; j < end; j += team.size)
      product *= roots[j].distance(own) * reciprocal(j == i ? -1 : own - poles[j].at);
    product = team.product(product);
    if (team.member == 0) couplings[i] = sqrt(fabs(product));
  }
};

/// Files the member's row of U, and the eigenpair that it turns into.
struct Finish : Level {
  TEGULA_ANYWHERE void operator()(Index turn, auto team) const {
    const Index i = first_row + turn;
    const Node node = node_of(i);
    const Range rows = node.rows();
    const Member member = members[i];
    const auto place = static_cast<int>(i);
    const Index stored = slot(node, member);
    Pair pair{values[i], member.ends, {{0, 0}, 0, 0, member.kind, member.group, static_cast<int>(stored)}};
    if (member.kind != Kind::copy && team.member == 0) {
      const Index group = rows.begin + member.group;
      tree.rows(level)[stored] = {poles[group].at, member.z / sqrt(poles[group].weight) * couplings[group],
                                  member.z, member.group, place};
      pair.column.place = place;
    }
    if (member.kind == Kind::rotated) {
      const double norm = sqrt(member.norm_before * member.norm_before + member.z * member.z);
      pair.column.factor = member.z / (member.norm_before * norm);
      pair.column.own = -member.norm_before / norm;
    }
    if (member.kind == Kind::root)
      normalize(rows.begin, counts[node.number], roots[rows.begin + member.group], pair, team);

    int rank = 0;
    TEGULA_UNROLL(8)
    for (Index j = rows.begin + team.member; j < rows.end; j += team.size)
      rank += (j < i ? values[j] <= pair.value : values[j] < pair.value) ? 1 : 0;
    rank = static_cast<int>(team.sum(rank));
    if (team.member == 0) pairs[rows.begin + rank] = pair;
  }

  TEGULA_ANYWHERE void normalize(Index begin, int count, Root root, Pair& pair, auto team) const {
    double squares = 0;
    Ends ends{0, 0};
    TEGULA_UNROLL(8)
    for (Index j = begin + team.member; j < begin + count; j += team.size) {
      const double u = couplings[j] * reciprocal(root.distance(poles[j].at));
      squares += u * u;
      ends = {ends.first + u * pole_ends[j].first, ends.last + u * pole_ends[j].last};
    }
    const double factor = 1 / sqrt(team.sum(squares));
    pair.column.root = root;
    pair.column.factor = factor;
    pair.ends = {team.sum(ends.first) * factor, team.sum(ends.last) * factor};
  }
};

/// Writes the results, and the columns of the tree's root. Those stay in the order of their values and are
/// not sorted into classes, so only the copies at either end are spared the product.
template <class Rules>
struct FileRoot : Level {
  double* results;

  TEGULA_ANYWHERE void move(Shift shift) {
    Level::move(shift);
    shift(results);
  }

  TEGULA_ANYWHERE void operator()(Index i) const {
    results[i] = Rules::result(at(i).value);
    tree.columns(0)[i] = at(i).column;
    if (i > 0) return;
    Range products{0, tree.n};
    while (products.size() > 0 && at(products.begin).column.kind == Kind::copy) ++products.begin;
    while (products.size() > 0 && at(products.end - 1).column.kind == Kind::copy) --products.end;
    tree.layouts[Node{}.id()].products_begin = static_cast<int>(products.begin);
    tree.layouts[Node{}.id()].products_end = static_cast<int>(products.end);
  }

  TEGULA_ANYWHERE const Pair& at(Index place) const { return pairs[Rules::rank(place, tree.n)]; }
};

/// Enough for solve() and for the polishing that follows it.
constexpr Index solve_scratch_bytes(Index n) {
  return scratch_bytes<Pair>(n, 1) + scratch_bytes<Member>(n, 1) + 10 * scratch_bytes<Pole>(n, 1) +
         sturm::survey_scratch_bytes;
}

/// The steps' arrays, in scratch. `epsilon` is that of the caller's precision.
template <class Worker>
Level make_level(Worker& worker, Tile<double> t, double epsilon, tree::Tree tree) {
  const auto array = [&]<class Item>(Item*& start) { start = scratch<Item>(worker, tree.n, 1).data; };
  Level all{t, epsilon, tree, 0, 0, 0, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}};
  array(all.pairs);
  array(all.members);
  array(all.values);
  array(all.poles);
  array(all.pole_ends);
  array(all.roots);
  array(all.couplings);
  array(all.counts);
  array(all.rhos);
  array(all.units);
  return all;
}

/// Solves the nodes of one level that lie under `top`, from their children's pairs.
template <class Rules, class Worker>
void merge_level(Worker& worker, Level all, Node top, int level) {
  const Index rows = top.rows().size();
  all.level = level;
  all.first_row = top.rows().begin;
  all.first_node = top.number << (level - top.level);
  for_each_index(worker, rows, Sort{all});
  for_each_team(worker, Index{1} << (level - top.level), Deflate<Rules>{all});
  for_each_team(worker, rows, Solve{all});
  for_each_team(worker, rows, Recouple<Rules>{all});
  for_each_team(worker, rows, Finish{all});
}

/// Fills the tree from its leaves up to this node.
template <class Rules, class Worker>
void solve_up_to(Worker& worker, Level all, Node top) {
  all.first_row = top.rows().begin;
  for_each_index(worker, top.rows().size(), Tear<Rules>{all});
  for (int level = all.tree.depth - 1; level >= top.level; --level)
    merge_level<Rules>(worker, all, top, level);
}

/// Fills the whole tree, and writes all values.
template <class Rules, class Worker>
// NOLINTNEXTLINE(readability-non-const-parameter): the last step writes to it
void solve(Worker& worker, Tile<double> t, double epsilon, tree::Tree tree, double* values) {
  const Level all = make_level(worker, t, epsilon, tree);
  solve_up_to<Rules>(worker, all, {tree.n});
  for_each_index(worker, tree.n, FileRoot<Rules>{all, values});
}

}  // namespace tegula::kernels::divide
