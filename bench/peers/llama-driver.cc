// usage: llama-driver MODEL.gguf THREADS
// Tokenises and decodes each line of standard input from an empty context, and prints one line of JSON about it.
#include <sys/resource.h>

#include <chrono>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

#include "llama-ext.h"
#include "llama.h"

constexpr int MAX_TOKENS = 512;

static void logErrors(ggml_log_level level, const char *text, void *) {
  if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
}

static double peakBytes() {
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return usage.ru_maxrss;
#else
  return usage.ru_maxrss * 1024.0;
#endif
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  llama_log_set(logErrors, nullptr);
  llama_backend_init();
  // The defaults map the file, and repack the weights where the processor has a kernel for that.
  llama_model *model = llama_model_load_from_file(argv[1], llama_model_default_params());
  if (!model) return 1;

  llama_context_params settings = llama_context_default_params();
  settings.n_ctx = settings.n_batch = settings.n_ubatch = MAX_TOKENS;
  settings.n_outputs_max = 1;
  settings.n_threads = settings.n_threads_batch = std::stoi(argv[2]);
  settings.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_ENABLED;
  llama_context *context = llama_init_from_model(model, settings);
  if (!context) return 1;
  // Qwen3.5 then skips its last feed-forward block for tokens with no output, as Qwen2 always does.
  llama_set_embeddings_nextn(context, false, true);

  std::vector<llama_token> tokens(MAX_TOKENS);
  // Kev computes no vocabulary logits either.
  std::vector<int8_t> wantsLogits(MAX_TOKENS, false);
  for (std::string text; std::getline(std::cin, text);) {
    const auto start = std::chrono::steady_clock::now();
    const int count =
        llama_tokenize(llama_model_get_vocab(model), text.data(), text.size(), tokens.data(), MAX_TOKENS, false, false);
    llama_batch batch = llama_batch_get_one(tokens.data(), count);
    batch.logits = wantsLogits.data();
    if (count <= 0 || llama_decode(context, batch) != 0) return 1;
    llama_synchronize(context);
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

    llama_memory_clear(llama_get_memory(context), false);
    std::printf("{\"ms\": %.3f, \"tokens\": %d, \"peakBytes\": %.0f}\n", elapsed.count(), count, peakBytes());
    std::fflush(stdout);
  }
}
