#include "ainode/worker/models/load.h"

int main(int /*argc*/, char** argv) { ainode::run_neural_worker(argv[0], ainode::open_device); }
