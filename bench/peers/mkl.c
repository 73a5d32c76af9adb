// Preloaded into PyTorch, so that MKL takes its fastest paths on any maker's CPU.
int mkl_serv_intel_cpu_true(void) { return 1; }
