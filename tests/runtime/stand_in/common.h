/* The stand-in for the graphics libraries of Windows. It prints each call, and counts the objects in use.
 *
 * Slots, layouts and constants come from the headers of mingw-w64 and DirectX-Headers, and not from dmlcheck.
 * A method that it does not expect is a null pointer or aborts.
 */
#include <stdio.h>
#include <windows.h>

#define EXPORT __declspec(dllexport) HRESULT WINAPI
#define SAY(...) (printf(__VA_ARGS__), putchar('\n'), fflush(stdout))
/* Gives the name of a value only if it is the constant of that name. */
#define NAME(value, constant) (value) == (constant) ? #constant:

#ifdef __cplusplus
extern "C" {
#endif
extern __declspec(dllexport) int objects_in_use;
extern __declspec(dllexport) int is_old_windows;
extern const void *the_npu;
#ifdef __cplusplus
}
#endif
