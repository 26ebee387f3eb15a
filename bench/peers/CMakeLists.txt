# llama.cpp's libraries, built for this processor, and our driver. peers.mjs gives LLAMA_SOURCE.
cmake_minimum_required(VERSION 3.18)
project(llama-driver C CXX)

set(CMAKE_BUILD_TYPE Release)
set(BUILD_SHARED_LIBS OFF)
set(GGML_NATIVE ON CACHE BOOL "")
set(GGML_LLAMAFILE ON CACHE BOOL "")
set(GGML_METAL OFF CACHE BOOL "")
add_subdirectory(${LLAMA_SOURCE} llama.cpp EXCLUDE_FROM_ALL)

# Some 150 other architectures must link but never run. As one unoptimised unit, they take seconds instead of minutes.
file(GLOB unused ${LLAMA_SOURCE}/src/models/*.cpp)
# gemma3n stays apart only because it shares a name with gemma4.
list(FILTER unused EXCLUDE REGEX "/(qwen2|qwen35|delta-net-base|gemma3n)\\.cpp$")
list(TRANSFORM unused REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
string(JOIN "" includes ${includes})
file(CONFIGURE OUTPUT unused.cpp CONTENT "${includes}")
target_sources(llama PRIVATE ${CMAKE_BINARY_DIR}/unused.cpp)
set_source_files_properties(${unused} TARGET_DIRECTORY llama PROPERTIES HEADER_FILE_ONLY ON)
set_source_files_properties(${CMAKE_BINARY_DIR}/unused.cpp TARGET_DIRECTORY llama PROPERTIES COMPILE_OPTIONS -O0)

add_executable(llama-driver llama-driver.cc)
target_include_directories(llama-driver PRIVATE ${LLAMA_SOURCE}/src)
target_link_libraries(llama-driver llama)
