/* Importing this has Python keep its objects in transparent huge pages. A large module is millions
 * of small linked objects, and page faults and TLB misses are a tenth to a fifth of its time. */
#include <Python.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static PyObjectArenaAllocator usual;
static char *second_half;

/* An arena is half a huge page. Python frees either half with munmap, as it does its own. */
static void *allocate(void *context, size_t size) {
  if (size != HUGE_PAGE / 2) return usual.alloc(context, size);
  char *arena = second_half;
  second_half = NULL;
  if (arena) return arena;

  char *room = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return NULL;
  size_t padding = -(uintptr_t)room % HUGE_PAGE;
  arena = room + padding;
  if (padding) munmap(room, padding);
  munmap(arena + HUGE_PAGE, HUGE_PAGE - padding);
  madvise(arena, HUGE_PAGE, MADV_HUGEPAGE);
  second_half = arena + size;
  return arena;
}

static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "spvopt._huge_pages"};

PyMODINIT_FUNC PyInit__huge_pages(void) {
  if (!usual.alloc) {
    PyObject_GetArenaAllocator(&usual);
    PyObject_SetArenaAllocator(&(PyObjectArenaAllocator){usual.ctx, allocate, usual.free});
  }
  return PyModuleDef_Init(&module);
}
