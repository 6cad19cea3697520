/* DXGI and Direct3D 12 on a laptop with two GPUs, and the two calls that dmlcheck makes to DirectML. */
#define INITGUID
#include "common.h"
#include <directx/d3d12.h>
#include <dxgi1_6.h>

#define LEVEL_1_0_GENERIC 0x100 /* Newer than these headers. */

int objects_in_use, is_old_windows;
__declspec(dllexport) HRESULT direct3d_removed, directml_removed;

static ULONG WINAPI release(void *self) { return --objects_in_use; }

static HRESULT give(void *object, REFIID asked, REFIID its, void **out) {
    if (!IsEqualIID(asked, its)) return E_NOINTERFACE;
    objects_in_use++;
    *out = object;
    return S_OK;
}

typedef struct {
    IDXGIAdapter1Vtbl *table;
    DXGI_ADAPTER_DESC1 description;
} Adapter;

static HRESULT WINAPI get_desc(IDXGIAdapter1 *self, DXGI_ADAPTER_DESC1 *out) {
    *out = ((Adapter *)self)->description;
    return S_OK;
}

static HRESULT WINAPI get_driver(IDXGIAdapter1 *self, REFGUID of, LARGE_INTEGER *version) {
    version->HighPart = MAKELONG(0, 31);
    version->LowPart = MAKELONG(50000, 15);
    return IsEqualIID(of, &IID_IDXGIDevice) ? S_OK : DXGI_ERROR_UNSUPPORTED;
}

static IDXGIAdapter1Vtbl adapter_table = {
    .Release = (void *)release, .GetDesc1 = get_desc, .CheckInterfaceSupport = get_driver};
/* The slower GPU has more memory, so that only the ranking can tell which is faster. */
static Adapter adapters[] = {
    {&adapter_table, {L"Integrated\u00AE GPU", .DedicatedVideoMemory = 16ULL << 30, .AdapterLuid = {7, 1}}},
    {&adapter_table, {L"Discrete GPU", .DedicatedVideoMemory = 8ULL << 30, .AdapterLuid = {7, 2}}},
    {&adapter_table, {L"Software", .AdapterLuid = {8, 0}, .Flags = DXGI_ADAPTER_FLAG_SOFTWARE}},
};
static Adapter *const warp = &adapters[2];

static HRESULT WINAPI by_index(IDXGIFactory6 *self, UINT index, IDXGIAdapter1 **out) {
    if (index >= ARRAYSIZE(adapters)) return DXGI_ERROR_NOT_FOUND;
    return give(&adapters[index], &IID_IDXGIAdapter1, &IID_IDXGIAdapter1, (void **)out);
}

static HRESULT WINAPI by_preference(IDXGIFactory6 *self, UINT index, DXGI_GPU_PREFERENCE preference,
                                    REFIID iid, void **out) {
    if (index >= ARRAYSIZE(adapters)) return DXGI_ERROR_NOT_FOUND;
    if (preference == DXGI_GPU_PREFERENCE_HIGH_PERFORMANCE && index < 2) index = 1 - index;
    return give(&adapters[index], iid, &IID_IDXGIAdapter1, out);
}

static HRESULT WINAPI get_warp(IDXGIFactory6 *self, REFIID iid, void **out) {
    SAY("EnumWarpAdapter");
    return give(warp, iid, &IID_IDXGIAdapter1, out);
}

EXPORT CreateDXGIFactory1(REFIID iid, void **out) {
    static IDXGIFactory6Vtbl tables[] = {
        {.Release = (void *)release, .EnumAdapters1 = by_index},
        {.Release = (void *)release, .EnumWarpAdapter = get_warp},
        {.Release = (void *)release, .EnumAdapterByGpuPreference = by_preference},
    };
    static IDXGIFactory6 factories[] = {{&tables[0]}, {&tables[1]}, {&tables[2]}};
    if (IsEqualIID(iid, &IID_IDXGIFactory1)) return give(&factories[0], iid, iid, out);
    if (IsEqualIID(iid, &IID_IDXGIFactory4)) return give(&factories[1], iid, iid, out);
    return is_old_windows ? E_NOINTERFACE : give(&factories[2], iid, &IID_IDXGIFactory6, out);
}

__declspec(dllexport) ID3D12CommandQueue the_queue;

static HRESULT WINAPI create_queue(ID3D12Device *self, const D3D12_COMMAND_QUEUE_DESC *queue, REFIID iid,
                                   void **out) {
    SAY("CreateCommandQueue %s %s %s, node mask %u",
        NAME(queue->Type, D3D12_COMMAND_LIST_TYPE_DIRECT) NAME(queue->Type, D3D12_COMMAND_LIST_TYPE_COMPUTE) "?",
        NAME(queue->Priority, D3D12_COMMAND_QUEUE_PRIORITY_NORMAL) "?",
        NAME(queue->Flags, D3D12_COMMAND_QUEUE_FLAG_DISABLE_GPU_TIMEOUT) "?", queue->NodeMask);
    return give(&the_queue, iid, &IID_ID3D12CommandQueue, out);
}

static HRESULT WINAPI why_direct3d_removed(ID3D12Device *self) { return direct3d_removed; }

static ID3D12DeviceVtbl device_table = {
    .CreateCommandQueue = create_queue, .GetDeviceRemovedReason = why_direct3d_removed};
static ID3D12Device device = {&device_table};

/* The NPU of the old Windows has only the core level, and that of the new one only the generic level. */
EXPORT D3D12CreateDevice(IUnknown *adapter, D3D_FEATURE_LEVEL level, REFIID iid, void **out) {
    SAY("D3D12CreateDevice %s %s", NAME((void *)adapter, warp) NAME((void *)adapter, the_npu) "?",
        NAME(level, D3D_FEATURE_LEVEL_11_0) NAME(level, D3D_FEATURE_LEVEL_1_0_CORE)
            NAME(level, LEVEL_1_0_GENERIC) "?");
    if (level == D3D_FEATURE_LEVEL_1_0_CORE && !is_old_windows) return DXGI_ERROR_UNSUPPORTED;
    return give(&device, iid, &IID_ID3D12Device, out);
}

/* Debian has no DirectML.h. This part follows a reading of it, so it is no independent check. */
DEFINE_GUID(IID_IDMLDevice, 0x6dbd6437, 0x96fd, 0x423f, 0xa9, 0x8c, 0xae, 0x5e, 0x7c, 0x2a, 0x57, 0x3f);

static HRESULT WINAPI why_directml_removed(void *self) { return directml_removed; }

static struct {
    void *QueryInterface, *AddRef, *Release;
    void *GetPrivateData, *SetPrivateData, *SetPrivateDataInterface, *SetName;
    void *CheckFeatureSupport, *CreateOperator, *CompileOperator, *CreateOperatorInitializer;
    void *CreateCommandRecorder, *CreateBindingTable, *Evict, *MakeResident, *GetDeviceRemovedReason;
} directml_table = {.GetDeviceRemovedReason = why_directml_removed};
__declspec(dllexport) void *the_directml_device = &directml_table;

EXPORT DMLCreateDevice1(ID3D12Device *parent, int flags, int level, REFIID iid, void **out) {
    SAY("DMLCreateDevice1 %s, flags %d, level %x", parent == &device ? "device" : "?", flags, level);
    return give(&the_directml_device, iid, &IID_IDMLDevice, out);
}
