/* An onnxruntime.dll that claims to have DirectML. The real CPU build, named by REAL_RUNTIME, does the work.
   It writes the calls that add DirectML to the file CALLS. Like releases up to 1.20, it asks for DirectML.dll
   by name alone. It is no evidence of what DirectML does. */
#include <stdio.h>
#include <string.h>
#include <windows.h>

static void **real_base, **real, *api[415], *directml_api[2], *base[2];

static FILE *start_line(void) {
  FILE *calls = _wfopen(_wgetenv(L"CALLS"), L"a");
  const char *(*which)(void) = (void *)GetProcAddress(LoadLibraryA("DirectML.dll"), "which");
  fprintf(calls, "%s: ", which ? which() : "no DirectML.dll");
  return calls;
}

__declspec(dllexport) void *OrtSessionOptionsAppendExecutionProvider_DML(void *options, int device_id) {
  FILE *calls = start_line();
  fprintf(calls, "by index %d\n", device_id);
  fclose(calls);
  return NULL;
}

static void *append_on_device(void *options, size_t device, size_t queue) {
  FILE *calls = start_line();
  fprintf(calls, "on device %d, queue %d\n", (int)device, (int)queue);
  fclose(calls);
  return NULL;
}

static void *append_by_name(void *options, const char *name, char **keys, char **values, size_t count) {
  FILE *calls = start_line();
  fprintf(calls, "by name %s", name);
  for (size_t i = 0; i < count; i++) fprintf(calls, " %s=%s", keys[i], values[i]);
  fprintf(calls, "\n");
  fclose(calls);
  return NULL;
}

static void *provider_api(const char *name, unsigned version, void **table) {
  *table = strcmp(name, "DML") ? NULL : directml_api;
  return NULL;
}

static void *providers(const char ***names, int *count) {
  static const char *both[] = {"DmlExecutionProvider", "CPUExecutionProvider"};
  *names = both, *count = 2;
  return NULL;
}

static void *add_entry(void *options, const char *key, const char *value) {
  if (!strcmp(key, "session.disable_cpu_ep_fallback")) return NULL;
  return ((void *(*)(void *, const char *, const char *))real[130])(options, key, value);
}

static void *get_api(unsigned version) { return api; }

__declspec(dllexport) void *OrtGetApiBase(void) {
  HMODULE module = LoadLibraryW(_wgetenv(L"REAL_RUNTIME"));
  real_base = ((void **(*)(void))GetProcAddress(module, "OrtGetApiBase"))();
  real = ((void **(*)(unsigned))real_base[0])(24);
  memcpy(api, real, sizeof api);
  api[125] = providers, api[130] = add_entry, api[195] = provider_api, api[216] = append_by_name;
  directml_api[0] = OrtSessionOptionsAppendExecutionProvider_DML, directml_api[1] = append_on_device;
  base[0] = get_api, base[1] = real_base[1];
  return base;
}
