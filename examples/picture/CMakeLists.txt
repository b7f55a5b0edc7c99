cmake_minimum_required(VERSION 3.21)
project(picture CXX)

find_package(Vulkan REQUIRED)
include(../../cmake/Shaderbuild.cmake)

add_executable(picture main.cpp)
target_link_libraries(picture PRIVATE Vulkan::Vulkan)
target_shaders(picture OUTPUTS generated/shaders.h generated/shaders.cpp HOT_RELOAD $<NOT:$<CONFIG:Release>>)
