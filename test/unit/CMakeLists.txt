# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

find_package(GTest QUIET)
require("${GTest_FOUND}" GoogleTest libgtest-dev)

function(add_sanitized name sanitizers)
  # The others take up to a minute to start under an emulator.
  if(CMAKE_CROSSCOMPILING)
    set(sanitizers undefined)
  endif()
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE UseLLVM ${CMAKE_DL_LIBS})
  target_compile_options(${name} PRIVATE
    -O0 -gline-tables-only -UNDEBUG -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE -fsanitize=${sanitizers})
  if(CMAKE_CROSSCOMPILING)
    target_link_options(${name} PRIVATE
      "-resource-dir=${CMAKE_SYSROOT}${llvm_libdir}/clang/${llvm_major}")
  endif()
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/bin")
endfunction()

force_sync_sources(hooks Patched HostQueue)
set(threaded BlameTest.cpp DeferredTest.cpp HooksTest.cpp HostQueueTest.cpp
  NoReplay.cpp ThreadTableTest.cpp ${FORCE_SYNC_ENGINE_SOURCES} ${hooks})
set(tool Common/Console.cpp Common/Files.cpp Bisect/CureSearch.cpp Bisect/Journal.cpp
  Bisect/Search.cpp Compare/Data.cpp Compare/Fields.cpp Compare/Text.cpp)
list(TRANSFORM tool PREPEND "${FORCE_SYNC_ROOT}/Tool/")

add_sanitized(AddressTests address,undefined
  ${threaded} MergeTest.cpp TrackerTest.cpp ModelTest.cpp
  ParserTest.cpp Properties.cpp SiteListTest.cpp TaskGraphTest.cpp TaskTrackerTest.cpp)
add_sanitized(ThreadTests thread ${threaded})
add_sanitized(ToolTests address,undefined
  CompareTest.cpp CureSearchTest.cpp SearchTest.cpp JournalTest.cpp ${tool} ${FORCE_SYNC_SHARED_SOURCES})
# Each processor's decoder is tested on all of them.
set(decoders X86_64/Decoder.cpp X86_64/Opcodes.cpp AArch64/Decoder.cpp
  AArch64/ScalableDecoder.cpp AArch64/StepPlan.cpp X86_64/Flow.cpp AArch64/Flow.cpp)
list(TRANSFORM decoders PREPEND "${FORCE_SYNC_ROOT}/Arch/")
add_sanitized(DecoderTests address,undefined
  AArch64DecoderTest.cpp FallbackTest.cpp X86DecoderTest.cpp ${decoders}
  "${FORCE_SYNC_ROOT}/Core/FallbackWalk.cpp")
force_sync_sources(verdicts Replay/Verdicts)
add_sanitized(ReplayTests address,undefined ReplayTest.cpp ${verdicts})
foreach(program AddressTests ThreadTests ToolTests DecoderTests ReplayTests)
  target_link_libraries(${program} PRIVATE GTest::gtest_main)
endforeach()

add_sanitized(parser-fuzzer fuzzer,address,undefined
  Fuzzer.cpp Properties.cpp ${FORCE_SYNC_SHARED_SOURCES})

add_custom_target(unit-tests DEPENDS AddressTests ToolTests DecoderTests ReplayTests)
if(NOT CMAKE_CROSSCOMPILING)
  add_dependencies(unit-tests ThreadTests parser-fuzzer)
else()
  # Its simulated searches would take minutes under an emulator.
  target_compile_options(ToolTests PRIVATE -O1)
endif()
add_custom_target(fuzz
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fuzz" $<TARGET_FILE:parser-fuzzer>
  USES_TERMINAL VERBATIM)
