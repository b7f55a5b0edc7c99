# target_shaders(<target> [MANIFEST <file>] [OUTPUTS <file>...] [VARS <name>=<value>...]
#                [TOOLS <compiler>=<path or target>...] [HOT_RELOAD <condition>] [ARGS <argument>...])
#
# Runs shaderbuild before <target> is built. OUTPUTS are the files that the
# manifest's [embed.cpp] or [embed.c] names. They are generated in the build tree,
# and join the target and its include path. docs/cmake.md describes the rest.
#
# Set SHADERBUILD_EXECUTABLE if shaderbuild is neither beside this file nor on PATH.

if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "Shaderbuild.cmake needs CMake 3.21 or later")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

find_program(SHADERBUILD_EXECUTABLE shaderbuild HINTS "${CMAKE_CURRENT_LIST_DIR}" REQUIRED)

function(target_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MANIFEST;HOT_RELOAD" "OUTPUTS;VARS;TOOLS;ARGS")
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
  _shaderbuild_flags(flags)
  _shaderbuild_folders(owner out generated)

  set(outputs "")
  foreach(original IN LISTS arg_OUTPUTS)
    cmake_path(ABSOLUTE_PATH original NORMALIZE)
    file(RELATIVE_PATH path "${project}" "${original}")
    _shaderbuild_refuse_copy(${target} "${path}")
    cmake_path(SET file NORMALIZE "${generated}/${path}")
    list(APPEND flags --cmake-output "${path}")
    cmake_path(GET file PARENT_PATH folder)
    list(APPEND outputs "${file}")
    # A source may include the file by its name, or by its path from any folder of the project.
    while(NOT original STREQUAL CMAKE_SOURCE_DIR AND folder MATCHES "/${owner}-shaders(/|$)")
      target_include_directories(${target} BEFORE PRIVATE "${folder}")
      cmake_path(GET folder PARENT_PATH folder)
      cmake_path(GET original PARENT_PATH original)
    endwhile()
  endforeach()

  if(owner STREQUAL target)
    # It runs in every build. It knows in milliseconds what has changed, deleted outputs and new
    # files included, which no depfile can tell every generator. Unchanged files keep their times.
    set(flags -C "${project}" --out "${out}" --generated "${generated}" --cmake-target ${target} ${flags})
    add_custom_target(${target}-shaders
      COMMAND "${SHADERBUILD_EXECUTABLE}" "${flags}"
      BYPRODUCTS ${outputs}
      WORKING_DIRECTORY "${CMAKE_BINARY_DIR}"
      COMMENT "Checking the shaders of ${target}"
      COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(${target}-watch
      COMMAND "${SHADERBUILD_EXECUTABLE}" watch "${flags}"
      WORKING_DIRECTORY "${CMAKE_BINARY_DIR}"
      COMMAND_EXPAND_LISTS VERBATIM USES_TERMINAL)
  endif()
  add_dependencies(${target} ${owner}-shaders)
  target_sources(${target} PRIVATE ${outputs})
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${target} PRIVATE cxx_std_17)
  endif()
  if(DEFINED arg_HOT_RELOAD)
    target_compile_definitions(${target} PUBLIC "$<$<BOOL:${arg_HOT_RELOAD}>:SHADERBUILD_HOT_RELOAD>" PRIVATE "SHADERBUILD_OUT=\"${out}\"")
  endif()
endfunction()

# The functions below read the variables of target_shaders.

# Turns VARS, TOOLS and ARGS into shaderbuild's flags.
function(_shaderbuild_flags result)
  set(flags "")
  foreach(variable IN LISTS arg_VARS)
    list(APPEND flags --var "${variable}")
  endforeach()
  foreach(tool IN LISTS arg_TOOLS)
    if(NOT tool MATCHES "^([^=]+)=(.+)$")
      message(FATAL_ERROR "target_shaders: \"${tool}\" in TOOLS is not <compiler>=<path or target>")
    endif()
    if(TARGET "${CMAKE_MATCH_2}")
      set(tool "${CMAKE_MATCH_1}=$<TARGET_FILE:${CMAKE_MATCH_2}>")
    endif()
    list(APPEND flags --tool "${tool}")
  endforeach()
  set(${result} ${flags} ${arg_ARGS} PARENT_SCOPE)
endfunction()

# Chooses where the outputs go, so that builds with different flags never share a file.
# Targets that ask for the very same build share it, and the first of them is its owner.
function(_shaderbuild_folders owner_result out_result generated_result)
  string(MD5 key "${project};${flags};${arg_OUTPUTS}")
  get_property(owner DIRECTORY PROPERTY SHADERBUILD_OWNER_${key})
  get_property(out DIRECTORY PROPERTY SHADERBUILD_OUT_${key})
  if(NOT owner)
    set(owner ${target})
    set(out "${CMAKE_CURRENT_BINARY_DIR}/shaders")
    # Only another manifest's modules that the program loads as files join the first ones.
    get_property(earlier DIRECTORY PROPERTY SHADERBUILD_PROJECTS)
    if(project IN_LIST earlier OR (earlier AND arg_OUTPUTS))
      string(APPEND out "-${target}")
    endif()
    set_property(DIRECTORY APPEND PROPERTY SHADERBUILD_PROJECTS "${project}")
    set_property(DIRECTORY PROPERTY SHADERBUILD_OWNER_${key} ${owner})
    set_property(DIRECTORY PROPERTY SHADERBUILD_OUT_${key} "${out}")
  endif()

  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${owner}-shaders")
  get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_configurations AND flags MATCHES "\\$<")
    string(APPEND generated "/$<CONFIG>")
    string(APPEND out "/$<CONFIG>")
  endif()

  # A manifest may name "../src/shaders.h". Start as many folders down as any output goes up.
  set(top "${project}")
  foreach(file IN LISTS arg_OUTPUTS)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    file(RELATIVE_PATH path "${top}" "${file}")
    if(path MATCHES "^(\\.\\./)+")
      cmake_path(SET top NORMALIZE "${top}/${CMAKE_MATCH_0}")
    endif()
  endforeach()
  file(RELATIVE_PATH down "${top}" "${project}")
  if(down)
    string(APPEND generated "/${down}")
  endif()

  # Of several --out, shaderbuild takes the last.
  if(";${flags}" MATCHES ".*;--out[=;]([^;]+)")
    cmake_path(ABSOLUTE_PATH CMAKE_MATCH_1 BASE_DIRECTORY "${project}" NORMALIZE OUTPUT_VARIABLE out)
  endif()
  set(${owner_result} ${owner} PARENT_SCOPE)
  set(${out_result} "${out}" PARENT_SCOPE)
  set(${generated_result} "${generated}" PARENT_SCOPE)
endfunction()

# A plain run of shaderbuild leaves a copy of an output in the source tree, which this build never updates
# and which a compiler may find first. Such a copy stops with #error where the macro for its path is defined.
function(_shaderbuild_refuse_copy target path)
  string(SHA256 digest "${path}")
  string(SUBSTRING ${digest} 0 12 digest)
  set(macro SHADERBUILD_CMAKE_OWNS_${digest})
  target_compile_definitions(${target} PUBLIC "$<BUILD_INTERFACE:${macro}>")
  if(EXISTS "${project}/${path}")
    file(READ "${project}/${path}" start LIMIT 256)
    if(start MATCHES "generated by shaderbuild" AND NOT start MATCHES ${macro})
      message(FATAL_ERROR "target_shaders: an earlier release wrote ${project}/${path}, which is now generated in the build tree. Delete that copy.")
    endif()
  endif()
endfunction()

cmake_policy(POP)
