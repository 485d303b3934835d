// For a toolkit without cuBLAS, such as the one that the labs fetch: that library alone is larger
// than all the rest of it. The calls that do not run here take any arguments, so that a program
// compiles, and is refused only if it reaches one.
#pragma once

#include "cudacpu/cublas_calls.h"

extern "C" [[noreturn]] void cudacpu_unsupported(const char* name);

#define CUDACPU_REFUSE(name)                   \
  template <class... Any>                      \
  cublasStatus_t cublas##name(const Any&...) { \
    cudacpu_unsupported("cublas" #name);       \
  }
#define CUDACPU_REFUSE_COMPLEX(name) CUDACPU_REFUSE(C##name) CUDACPU_REFUSE(Z##name)
#define CUDACPU_REFUSE_ALL(name) \
  CUDACPU_REFUSE(S##name) CUDACPU_REFUSE(D##name) CUDACPU_REFUSE_COMPLEX(name)

// clang-format off
CUDACPU_REFUSE_ALL(asum) CUDACPU_REFUSE_ALL(copy) CUDACPU_REFUSE_ALL(rot)
CUDACPU_REFUSE_ALL(rotg) CUDACPU_REFUSE_ALL(rotm) CUDACPU_REFUSE_ALL(rotmg)
CUDACPU_REFUSE_ALL(swap) CUDACPU_REFUSE_ALL(ger) CUDACPU_REFUSE_ALL(symv)
CUDACPU_REFUSE_ALL(syr) CUDACPU_REFUSE_ALL(syr2) CUDACPU_REFUSE_ALL(trmv)
CUDACPU_REFUSE_ALL(trsv) CUDACPU_REFUSE_ALL(gbmv) CUDACPU_REFUSE_ALL(sbmv)
CUDACPU_REFUSE_ALL(spmv) CUDACPU_REFUSE_ALL(tbmv) CUDACPU_REFUSE_ALL(tpmv)
CUDACPU_REFUSE_ALL(symm) CUDACPU_REFUSE_ALL(syrk) CUDACPU_REFUSE_ALL(syr2k)
CUDACPU_REFUSE_ALL(trmm) CUDACPU_REFUSE_ALL(trsm) CUDACPU_REFUSE_ALL(dgmm)
CUDACPU_REFUSE_ALL(gemmBatched) CUDACPU_REFUSE_ALL(gemvBatched)
CUDACPU_REFUSE_ALL(gemvStridedBatched) CUDACPU_REFUSE_ALL(trsmBatched)
CUDACPU_REFUSE_ALL(getrfBatched) CUDACPU_REFUSE_ALL(getriBatched)
CUDACPU_REFUSE_ALL(getrsBatched)
CUDACPU_REFUSE_COMPLEX(axpy) CUDACPU_REFUSE_COMPLEX(scal) CUDACPU_REFUSE_COMPLEX(dotu)
CUDACPU_REFUSE_COMPLEX(dotc) CUDACPU_REFUSE_COMPLEX(gemv) CUDACPU_REFUSE_COMPLEX(geam)
CUDACPU_REFUSE_COMPLEX(gemm) CUDACPU_REFUSE_COMPLEX(hemm) CUDACPU_REFUSE_COMPLEX(herk)
CUDACPU_REFUSE_COMPLEX(gemmStridedBatched)
CUDACPU_REFUSE(Isamax) CUDACPU_REFUSE(Idamax) CUDACPU_REFUSE(Isamin)
CUDACPU_REFUSE(Idamin) CUDACPU_REFUSE(Scnrm2) CUDACPU_REFUSE(Dznrm2)
CUDACPU_REFUSE(AxpyEx) CUDACPU_REFUSE(DotEx) CUDACPU_REFUSE(Nrm2Ex)
CUDACPU_REFUSE(ScalEx) CUDACPU_REFUSE(HgemmBatched) CUDACPU_REFUSE(GemmBatchedEx)
CUDACPU_REFUSE(GetProperty)
// clang-format on

#undef CUDACPU_REFUSE
#undef CUDACPU_REFUSE_COMPLEX
#undef CUDACPU_REFUSE_ALL
