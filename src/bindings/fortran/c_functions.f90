    ! The functions of tegula.h other than the routines. These serve as they are.

    integer(c_int) function free__c(data) bind(c, name="tegula_free")
      import
      type(c_ptr), value :: data
    end function

    integer(c_int) function start__c() bind(c, name="tegula_start")
      import
    end function

    integer(c_int) function release_memory__c() bind(c, name="tegula_release_memory")
      import
    end function

    integer(c_int) function shutdown__c() bind(c, name="tegula_shutdown")
      import
    end function

    integer(c_int) function reset_statistics__c() bind(c, name="tegula_reset_statistics")
      import
    end function

    integer(c_int) function get_statistics__c(statistics) bind(c, name="tegula_get_statistics")
      import
      type(tegula_statistics), intent(out) :: statistics
    end function

    integer(c_int64_t) function last_info__c() bind(c, name="tegula_last_info")
      import
    end function

    integer(c_int) function end_stream__c() bind(c, name="tegula_end_stream")
      import
    end function

    integer(c_int) function last_pending__c(pending) bind(c, name="tegula_last_pending")
      import
      type(c_ptr), intent(out) :: pending
    end function

    integer(c_int) function begin_memory_query__c() bind(c, name="tegula_begin_memory_query")
      import
    end function

    integer(c_int) function end_memory_query__c(bytes) bind(c, name="tegula_end_memory_query")
      import
      integer(c_size_t), intent(out) :: bytes
    end function

    ! These need their arguments translated.

    integer(c_int) function c_set_allocator(allocator) bind(c, name="tegula_set_allocator")
      import
      type(tegula_allocator), intent(in), optional :: allocator
    end function

    integer(c_int) function c_begin_stream(stream, options) bind(c, name="tegula_begin_stream")
      import
      type(c_ptr), value :: stream
      type(c_stream_options), intent(in) :: options
    end function

    integer(c_int) function c_is_ready(pending) bind(c, name="tegula_is_ready")
      import
      type(c_ptr), value :: pending
    end function

    integer(c_int) function c_wait(pending, outcomes, count) bind(c, name="tegula_wait")
      import
      type(c_ptr), value :: pending
      type(c_outcome), intent(out) :: outcomes(*)
      integer(c_int64_t), value :: count
    end function

    type(tegula_matrix) function c_matrix(data, rows, cols, ld) bind(c, name="tegula_dmatrix")
      import
      type(c_ptr), value :: data
      integer(c_int64_t), value :: rows, cols, ld
    end function

    type(tegula_matrix) function c_block_cyclic_matrix(type, parts, part_count, rows, cols, width, ld) &
      bind(c, name="tegula_block_cyclic_matrix")
      import
      integer(c_int), value :: type
      type(c_ptr), value :: parts
      integer(c_int64_t), value :: part_count, rows, cols, width, ld
    end function

    type(tegula_stack) function c_list_stack(list, count) bind(c, name="tegula_list_stack")
      import
      type(c_ptr), value :: list
      integer(c_int64_t), value :: count
    end function

    integer(c_int64_t) function c_last_member() bind(c, name="tegula_last_member")
      import
    end function

    pure integer(c_int64_t) function c_columns_of_part(cols, width, part_count, part) &
      bind(c, name="tegula_columns_of_part")
      import
      integer(c_int64_t), value :: cols, width, part_count, part
    end function

    integer(c_int) function c_allocate(type, rows, cols, memory, device, matrix) &
      bind(c, name="tegula_allocate")
      import
      integer(c_int), value :: type, memory, device
      integer(c_int64_t), value :: rows, cols
      type(tegula_matrix), intent(inout) :: matrix
    end function

    integer(c_int) function c_configure(options) bind(c, name="tegula_configure")
      import
      type(c_options), intent(in) :: options
    end function

    integer(c_int) function c_get_options(options) bind(c, name="tegula_get_options")
      import
      type(c_options), intent(inout) :: options
    end function

    integer(c_int) function c_get_machine(machine) bind(c, name="tegula_get_machine")
      import
      type(c_machine), intent(inout) :: machine
    end function

    integer(c_int) function c_refuse(routine, argument, problem) bind(c, name="tegula_refuse")
      import
      character(kind=c_char), intent(in) :: routine(*), argument(*), problem(*)
    end function

    pure type(c_ptr) function c_last_error() bind(c, name="tegula_last_error")
      import
    end function

    pure type(c_ptr) function c_version() bind(c, name="tegula_version")
      import
    end function

    pure integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
