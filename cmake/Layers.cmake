set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# Only the kernels gain from -O3, and they ask for it.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# GCC would clear and copy structs with `rep stos` and `rep movs`, which are slow to start.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-mstringop-strategy=libcall>)
endif()

# Table entries leave out the fields that keep their defaults.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
if(COLLINFO_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror>)
endif()

if(COLLINFO_SANITIZE)
  add_compile_options(-fsanitize=${COLLINFO_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${COLLINFO_SANITIZE})
endif()

# Lets `target` and its dependants include "FOLDER/x.hpp", with the folder's path from the source
# root. That root is on no include path, so a layer that includes one above it fails to compile.
# An optional argument names a subfolder or a single header in place of the current folder.
function(collinfo_export_headers target)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  list(GET folder -1 folder)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${folder})
  string(MAKE_C_IDENTIFIER ${name} id)
  set(root ${PROJECT_BINARY_DIR}/layers/${id})
  get_filename_component(parent ${root}/${name} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${folder} ${root}/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${root})
endfunction()

# A static library of every source in a folder, on top of the given layers.
function(collinfo_layer_in folder target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${target} STATIC ${sources})
  collinfo_export_headers(${target} ${folder})
  collinfo_compile_together(${target})
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()

function(collinfo_layer target)
  collinfo_layer_in(${CMAKE_CURRENT_SOURCE_DIR} ${target} ${ARGN})
endfunction()

# Compiles the target's sources as one file, since most of the time goes to the standard headers.
# Their private names must then differ. CMake leaves out a source that has options of its own.
function(collinfo_compile_together target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()
