#include "ainode/worker/worker.h"

int main(int /*argc*/, char** argv) { ainode::run_worker(argv[0], ainode::open_device); }
