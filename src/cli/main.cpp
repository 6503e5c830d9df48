#include "src/cli/app.hpp"

int main(int argc, char** argv) { return tegula::cli::run(argc, argv); }
