// A program that starts StarPU itself. Tegula joins it, and uses its workers and its scheduler.
#include <starpu.h>

#include <iostream>

#include "tegula/tegula.hpp"

int main() {
  starpu_conf conf;
  starpu_conf_init(&conf);
  conf.sched_policy_name = "lws";
  if (starpu_init(&conf) != 0) return 1;

  tegula::configure({.tile = 100});
  tegula::Matrix<double> a(400, 400);
  tegula::fill(1, 401, a.view());
  const tegula::Status status = tegula::potrf(tegula::Uplo::lower, a.view());
  const tegula::Machine machine = tegula::machine();
  std::cout << "Scheduler " << machine.scheduler << ": " << status.message() << '\n';

  tegula::shutdown();  // before StarPU goes
  starpu_shutdown();
  return status.ok() && machine.joined ? 0 : 1;
}
