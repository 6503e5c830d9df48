#include "src/cli/support/signals.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <vector>

namespace tegula::cli {
namespace {

pthread_t main_thread;
std::atomic<int> holds = 0;
std::atomic<int> waiting_signal = 0;
/// It changes only while signals are held, and is never destroyed, since a signal may come during exit.
std::vector<std::string>& partial_files = *new std::vector<std::string>();

void on_signal(int number) {
  // On any other thread, the handler would race with the making and renaming of files.
  if (pthread_equal(pthread_self(), main_thread) == 0) {
    pthread_kill(main_thread, number);
  } else if (holds > 0) {
    waiting_signal = number;
  } else {
    for (const std::string& file : partial_files) unlink(file.c_str());
    (void)std::signal(number, SIG_DFL);
    (void)std::raise(number);
  }
}

}  // namespace

void clean_up_on_signals() {
  main_thread = pthread_self();
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  // Batch systems warn of a time limit with the last four.
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction before {};
    sigaction(number, nullptr, &before);
    if (before.sa_handler == SIG_DFL) sigaction(number, &action, nullptr);
  }
}

void remove_on_signal(const std::string& file) {
  const SignalsHeld held;
  partial_files.push_back(file);
}

void keep_on_signal(const std::string& file) {
  const SignalsHeld held;
  std::erase(partial_files, file);
}

SignalsHeld::SignalsHeld() { ++holds; }

SignalsHeld::~SignalsHeld() {
  if (--holds == 0 && waiting_signal != 0) (void)std::raise(waiting_signal.exchange(0));
}

}  // namespace tegula::cli
