// A few threads that share jobs of some microseconds each. They are hired only for a long run of jobs that
// follow each other closely, spin between these, and end soon after the last.
#pragma once

#include <chrono>

namespace tegula::lapack {

/// While one lives, its thread has the team, unless another has it already.
class Team {
 public:
  /// One of the equal parts of a job. The same part goes to the same thread each time, if that is on time.
  using Part = void (*)(const void* job, int part, int parts);

  /// `most_threads` includes this one.
  explicit Team(int most_threads);
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team();

  /// If not, the caller does the job in its own way, and that time counts towards the run.
  bool has_helpers() const { return threads_ > 1; }

  /// This thread takes every part that no helper has begun.
  void share(Part part, const void* job) const;

 private:
  bool is_ours_;
  int threads_ = 1;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace tegula::lapack
