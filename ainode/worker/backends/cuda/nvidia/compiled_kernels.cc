#include "ainode/worker/backends/cuda/nvidia/compiled_kernels.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <array>
#include <stdexcept>

#include "ainode/common/base/error.h"
#include "ainode/common/base/units.h"

namespace ainode {
namespace {

// The driver's library is looked for at run time, so that the worker links and starts without it.
template <typename Function>
Function* driver_function(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) fail(ErrorCode::kUnavailable, "NVIDIA's driver has no {}", name);
  return reinterpret_cast<Function*>(function);
}

// Not an Error, since it may report an earlier kernel's fault, which has to end the worker.
void require_success(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(formatted("{} gave CUDA's error {}", call, static_cast<int>(result)));
}

#define AINODE_CALL_DRIVER(name, ...)                                     \
  do {                                                                    \
    static auto* const function = driver_function<decltype(name)>(#name); \
    require_success(function(__VA_ARGS__), #name);                        \
  } while (false)

void require_success(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) fail(ErrorCode::kInternal, "NVRTC: {}", nvrtcGetErrorString(result));
}

std::string read_output(nvrtcProgram program, const auto& get_size, const auto& get) {
  size_t bytes = 0;
  require_success(get_size(program, &bytes));
  std::string output(bytes, '\0');
  require_success(get(program, output.data()));
  return output;
}

}  // namespace

std::string compile_kernels(int architecture) {
  nvrtcProgram program = nullptr;
  require_success(nvrtcCreateProgram(&program, std::string(kKernelSource).c_str(), "kernels.h", 0,
                                     nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const std::string target = formatted("--gpu-architecture=sm_{}", architecture);
  const std::array options = {target.c_str(), "--std=c++17"};
  if (nvrtcCompileProgram(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    const std::string log = read_output(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
    fail(ErrorCode::kInternal, "NVRTC cannot compile for sm_{}: {}", architecture,
         log.substr(0, log.find('\0')));
  }
  return read_output(program, nvrtcGetCUBINSize, nvrtcGetCUBIN);
}

std::vector<std::string> kernel_entry_points() {
#define AINODE_NAME(name) "ainode_" #name,
  return {AINODE_FOR_EACH_KERNEL(AINODE_NAME)};
#undef AINODE_NAME
}

CompiledKernels::CompiledKernels(int architecture) : machine_code_(compile_kernels(architecture)) {
  CUmodule loaded = nullptr;
  AINODE_CALL_DRIVER(cuModuleLoadData, &loaded, machine_code_.data());
  for (const std::string& name : kernel_entry_points())
    AINODE_CALL_DRIVER(cuModuleGetFunction, &functions_.emplace_back(), loaded, name.c_str());
}

void CompiledKernels::launch(Kernel kernel, kernels::Arguments arguments, CUstream stream) const {
  const auto blocks = static_cast<unsigned>(divide_up(arguments.tasks, kernels::kWarpsPerBlock));
  std::array<void*, 1> parameters = {&arguments};
  AINODE_CALL_DRIVER(cuLaunchKernel, functions_.at(static_cast<size_t>(kernel)), blocks, 1, 1,
                     kernels::kWarpsPerBlock * kernels::kLanes, 1, 1, /*sharedMemBytes=*/0, stream,
                     parameters.data(), nullptr);
}

}  // namespace ainode
