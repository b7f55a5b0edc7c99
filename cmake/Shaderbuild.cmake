# target_shaders(<target> [MANIFEST <file>] [OUTPUTS <file>...] [ARGS <argument>...])
#
# Runs shaderbuild before <target> is built, whenever something that the shaders
# depend on has changed. Modules go to <current binary folder>/shaders, unless
# ARGS has --out. OUTPUTS are the files that the manifest's [embed.cpp] names:
# they join the target, and their folders its include path. shaderbuild leaves
# unchanged files alone, so no C++ is compiled again without cause.
#
# Set SHADERBUILD_EXECUTABLE if shaderbuild is neither beside this file nor on PATH.

if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "Shaderbuild.cmake needs CMake 3.21, the first with depfiles in every generator")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

find_program(SHADERBUILD_EXECUTABLE shaderbuild HINTS "${CMAKE_CURRENT_LIST_DIR}" REQUIRED)

function(target_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MANIFEST" "OUTPUTS;ARGS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "target_shaders: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_MANIFEST)
    set(arg_MANIFEST shaderbuild.toml)
  endif()
  cmake_path(ABSOLUTE_PATH arg_MANIFEST NORMALIZE)
  cmake_path(GET arg_MANIFEST PARENT_PATH project)
  cmake_path(GET arg_MANIFEST FILENAME name)
  if(NOT name STREQUAL "shaderbuild.toml")
    message(FATAL_ERROR "target_shaders: MANIFEST must name a shaderbuild.toml")
  endif()

  set(outputs "")
  foreach(file IN LISTS arg_OUTPUTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file PARENT_PATH folder)
    list(APPEND outputs "${file}")
    target_include_directories(${target} PRIVATE "${folder}")
  endforeach()

  # The stamp is what the build tool dates; the real outputs keep their times when they do not change.
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${target}-shaders.stamp")
  add_custom_command(
    OUTPUT "${stamp}"
    BYPRODUCTS ${outputs}
    COMMAND "${SHADERBUILD_EXECUTABLE}" -C "${project}" --out "${CMAKE_CURRENT_BINARY_DIR}/shaders"
            --depfile "${stamp}.d" --depfile-target "${stamp}" ${arg_ARGS}
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS "${arg_MANIFEST}" "${SHADERBUILD_EXECUTABLE}"
    DEPFILE "${stamp}.d"
    COMMENT "Building the shaders of ${target}"
    VERBATIM)
  add_custom_target(${target}-shaders DEPENDS "${stamp}")
  add_dependencies(${target} ${target}-shaders)
  target_sources(${target} PRIVATE ${outputs})
  target_compile_features(${target} PRIVATE cxx_std_17)
endfunction()

cmake_policy(POP)
