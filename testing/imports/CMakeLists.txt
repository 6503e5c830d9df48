# Each stand-in lies alone in a folder, so that the test can choose which ones the loader sees.
function(add_stand_in name file)
  add_library(stand_in_${name} MODULE ${name}.c)
  target_include_directories(stand_in_${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(stand_in_${name} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(stand_in_${name} PRIVATE LINKER:-soname,${file})
  set_target_properties(stand_in_${name} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${file} LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}")
endfunction()

add_stand_in(driver libcuda.so.1)
add_stand_in(runtime ${cudart_file})

add_test(NAME imports COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/loading.sh")
set(environment TEGULA=$<TARGET_FILE:tegula_cli> SPLIT=$<TARGET_FILE:split_gpu>
  DRIVER=$<TARGET_FILE:stand_in_driver> RUNTIME=$<TARGET_FILE:stand_in_runtime>
  CUBLAS=${cublas_file} CUSOLVER=${cusolver_file} CLBLAST=${clblast_file} CUDA_MAJOR=${cuda_major})
set_tests_properties(imports PROPERTIES ENVIRONMENT "${environment}")
