// Captured graphs, and memory in rows.
#include <numeric>
#include <thread>
#include <vector>

#include "conformance.h"

using course::Stream;

namespace {

__global__ void multiply_add(int* v, int factor, int term) { *v = *v * factor + term; }

TEST_F(Cuda, ACapturesModeSaysWhichThreadsMayWaitMeanwhile) {
  const Stream captured(cudaStreamNonBlocking), other(cudaStreamNonBlocking);
  for (const auto how : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                         cudaStreamCaptureModeRelaxed}) {
    for (const bool on_own_thread : {true, false}) {
      const bool is_allowed = how == cudaStreamCaptureModeRelaxed ||
                              (how == cudaStreamCaptureModeThreadLocal && !on_own_thread);
      const auto wait = [&] {
        EXPECT_EQ(cudaStreamSynchronize(other.get()),
                  is_allowed ? cudaSuccess : cudaErrorStreamCaptureUnsupported);
      };
      cudaGraph_t graph = nullptr;
      EXPECT_OK(cudaStreamBeginCapture(captured.get(), how));
      on_own_thread ? wait() : std::thread(wait).join();
      EXPECT_EQ(cudaStreamEndCapture(captured.get(), &graph),
                is_allowed ? cudaSuccess : cudaErrorStreamCaptureInvalidated);
      if (graph != nullptr) {
        EXPECT_OK(cudaGraphDestroy(graph));
      }
      (void)cudaGetLastError();
    }
  }
}

TEST_F(Cuda, AGraphRunsItsBranchesOnlyWhenLaunched) {
  const Zeros<int> v(2);
  const Stream streams[2];
  cudaStream_t stream = streams[0].get(), side = streams[1].get();
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  size_t nodes = 0;
  EXPECT_OK(cudaEventCreate(&event));
  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  multiply_add<<<1, 1, 0, stream>>>(v.data(), 10, 1);
  EXPECT_OK(cudaEventRecord(event, stream));
  EXPECT_OK(cudaStreamWaitEvent(side, event));
  EXPECT_OK(cudaMemcpyAsync(v.data() + 1, v.data(), sizeof(int), cudaMemcpyDeviceToDevice, side));
  EXPECT_OK(cudaEventRecord(event, side));
  EXPECT_OK(cudaStreamWaitEvent(stream, event));
  multiply_add<<<1, 1, 0, stream>>>(v.data(), 10, 2);
  EXPECT_OK(cudaStreamEndCapture(stream, &graph));
  EXPECT_OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  EXPECT_EQ(nodes, 3U);
  EXPECT_OK(cudaGraphInstantiate(&executable, graph, 0));
  EXPECT_OK(cudaGraphDestroy(graph));
  EXPECT_EQ(v.download(), (std::vector<int>{0, 0}));
  EXPECT_OK(cudaGraphLaunch(executable, stream));
  EXPECT_OK(cudaGraphLaunch(executable, nullptr));
  EXPECT_EQ(v.download(), (std::vector<int>{1212, 121}));
  EXPECT_OK(cudaGraphExecDestroy(executable));
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_F(Cuda, WaitingOrLeavingABranchSpoilsACapture) {
  const Zeros<int> v(1);
  const Stream streams[2];
  cudaStream_t stream = streams[0].get(), side = streams[1].get();
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  EXPECT_OK(cudaEventCreate(&event));
  EXPECT_EQ(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal),
            cudaErrorStreamCaptureUnsupported);

  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(cudaStreamSynchronize(stream), cudaErrorStreamCaptureUnsupported);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);

  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(cudaMemsetAsync(v.data(), 0, sizeof(int)), cudaErrorStreamCaptureImplicit);
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);

  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cudaEventRecord(event, stream));
  EXPECT_OK(cudaStreamWaitEvent(side, event));
  EXPECT_OK(cudaMemsetAsync(v.data(), 0, sizeof(int), side));
  EXPECT_EQ(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureUnjoined);
  EXPECT_OK(cudaEventDestroy(event));
}

TEST_F(Cuda, PitchedRowsAreCopiedAndSetWithoutTheirPadding) {
  std::vector<char> host(12);
  std::iota(host.begin(), host.end(), 1);
  char* image = nullptr;
  size_t pitch = 0;
  EXPECT_OK(cudaMallocPitch(&image, &pitch, 4, 3));
  EXPECT_EQ(pitch, 512U);
  EXPECT_OK(cudaMemcpy2D(image, pitch, host.data(), 4, 4, 3, cudaMemcpyHostToDevice));
  EXPECT_OK(cudaMemset2D(image + 1, pitch, 0, 2, 2));
  EXPECT_OK(cudaMemcpy2D(host.data(), 4, image, pitch, 4, 3, cudaMemcpyDeviceToHost));
  EXPECT_EQ(host, (std::vector<char>{1, 0, 0, 4, 5, 0, 0, 8, 9, 10, 11, 12}));
  EXPECT_EQ(cudaMemcpy2D(host.data(), 2, image, pitch, 4, 3, cudaMemcpyDeviceToHost),
            cudaErrorInvalidPitchValue);
  EXPECT_OK(cudaFree(image));
}

TEST_F(Cuda, ABoxIsCopiedOutOfAVolume) {
  cudaMemcpy3DParms copy{};
  std::vector<char> host(4, 9);
  EXPECT_OK(cudaMalloc3D(&copy.srcPtr, make_cudaExtent(5, 4, 3)));
  EXPECT_OK(cudaMemset3D(copy.srcPtr, 0, make_cudaExtent(5, 4, 3)));
  EXPECT_OK(cudaMemset3D(copy.srcPtr, 1, make_cudaExtent(3, 2, 2)));
  copy.srcPos = make_cudaPos(2, 1, 1);
  copy.dstPtr = make_cudaPitchedPtr(host.data(), 2, 2, 1);
  copy.extent = make_cudaExtent(2, 1, 2);
  copy.kind = cudaMemcpyDeviceToHost;
  EXPECT_OK(cudaMemcpy3D(&copy));
  EXPECT_EQ(host, (std::vector<char>{1, 0, 0, 0}));
  EXPECT_OK(cudaFree(copy.srcPtr.ptr));
}

}  // namespace
