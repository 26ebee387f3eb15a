// Prints the billions of operations a second in independent multiply-adds on argv[1] threads: the most that any kernel
// could reach. They are in fp32, or with -DINT8 in bytes.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX__)
#define LANES 8
#else
#define LANES 4
#endif
#define CHAINS 12
#define STEPS 100000000L

#ifdef INT8
#include <immintrin.h>
#define PRODUCTS (4 * LANES)
#if LANES == 16
typedef __m512i Vector;
#define STEP(sum, a, b) _mm512_dpbusd_epi32(sum, a, b)
#elif defined(__AVXVNNI__)
typedef __m256i Vector;
#define STEP(sum, a, b) _mm256_dpbusd_avx_epi32(sum, a, b)
#else
typedef __m256i Vector;
#define STEP(sum, a, b) _mm256_add_epi32(sum, _mm256_madd_epi16(_mm256_maddubs_epi16(a, b), _mm256_set1_epi16(1)))
#endif

static volatile long long sink;

static void *Spin(void *unused) {
  Vector a = {1}, b = {2}, chains[CHAINS] = {0};
  for (long step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
    for (int chain = 0; chain < CHAINS; chain++) {
      // Otherwise the compiler would multiply only once.
      __asm__ volatile("" : "+v"(a), "+v"(b));
      chains[chain] = STEP(chains[chain], a, b);
    }
  }
  for (int chain = 0; chain < CHAINS; chain++) sink = chains[chain][0];
  return unused;
}
#else
#define PRODUCTS LANES
typedef float Vector __attribute__((vector_size(4 * LANES)));

static volatile float factor = 0.999f, term = 0.001f, sink;

static void *Spin(void *unused) {
  const Vector zero = {0}, scale = zero + factor, addend = zero + term;
  Vector chains[CHAINS];
  for (int chain = 0; chain < CHAINS; chain++) chains[chain] = addend * (float)chain;
  for (long step = 0; step < STEPS; step++) {
#pragma GCC unroll 12
    for (int chain = 0; chain < CHAINS; chain++) chains[chain] = chains[chain] * scale + addend;
  }
  for (int chain = 0; chain < CHAINS; chain++) sink = chains[chain][0] + chains[chain][LANES - 1];
  return unused;
}
#endif

static double Seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
  const int count = argc > 1 ? atoi(argv[1]) : 1;
  pthread_t threads[count];
  const double start = Seconds();
  for (int index = 0; index < count; index++) pthread_create(&threads[index], NULL, Spin, NULL);
  for (int index = 0; index < count; index++) pthread_join(threads[index], NULL);
  printf("%f\n", 2.0 * PRODUCTS * CHAINS * STEPS * count / (Seconds() - start) / 1e9);
}
