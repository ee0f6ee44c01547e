/* The usual case of the calls that compiled spvopt makes most, inline. mypyc leaves each in
 * another C file or in libpython. Every other case, and every error, still goes there. */

#include <Python.h>
#include <CPy.h>

#ifndef Py_GIL_DISABLED

static inline PyObject *list_item(PyObject *list, CPyTagged index) {
    size_t at = index >> 1; /* a negative index is now too large */
    if (unlikely(CPyTagged_CheckLong(index) || at >= (size_t)PyList_GET_SIZE(list)))
        return CPyList_GetItem(list, index);
    return Py_NewRef(PyList_GET_ITEM(list, at));
}

static inline PyObject *borrowed_list_item(PyObject *list, CPyTagged index) {
    size_t at = index >> 1;
    if (unlikely(CPyTagged_CheckLong(index) || at >= (size_t)PyList_GET_SIZE(list)))
        return CPyList_GetItemBorrow(list, index);
    return PyList_GET_ITEM(list, at);
}

static inline int append(PyObject *list, PyObject *item) {
    Py_ssize_t size = PyList_GET_SIZE(list);
    if (unlikely(size >= ((PyListObject *)list)->allocated))
        return PyList_Append(list, item);
    Py_SET_SIZE(list, size + 1);
    PyList_SET_ITEM(list, size, Py_NewRef(item));
    return 0;
}

#define CPyList_GetItem list_item
#define CPyList_GetItemShort list_item
#define CPyList_GetItemBorrow borrowed_list_item
#define CPyList_GetItemShortBorrow borrowed_list_item
#define PyList_Append append

#endif
