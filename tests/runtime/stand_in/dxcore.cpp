// DXCore with a GPU, a software adapter that does not draw, and an NPU. Its header is for C++ only.
#define INITGUID
#include "common.h"
#include <directx/dxcore.h>

#include <cstring>

#define UNUSED(type, method, ...) type WINAPI method(__VA_ARGS__) override { abort(); }

// Newer than these headers, so it is taken from onnxruntime's source.
DEFINE_GUID(GENERIC_ML, 0xb71b0d41, 0x1088, 0x422f, 0xa2, 0x7c, 0x02, 0x50, 0xb7, 0xd3, 0xa9, 0x88);

template <class Interface> struct Counted : Interface {
    UNUSED(HRESULT, QueryInterface, REFIID, void **)
    UNUSED(ULONG, AddRef)
    ULONG WINAPI Release() override { return --objects_in_use; }

    HRESULT give(REFIID asked, REFIID its, void **out) {
        if (asked != its) return E_NOINTERFACE;
        objects_in_use++;
        *out = this;
        return S_OK;
    }
};

struct Adapter : Counted<IDXCoreAdapter> {
    const char *name;
    bool is_hardware, draws;
    LUID luid;
    uint64_t driver = 32ULL << 48 | 100 << 16 | 3104;

    Adapter(const char *name, bool is_hardware, bool draws, LUID luid)
        : name(name), is_hardware(is_hardware), draws(draws), luid(luid) {}

    const void *find(DXCoreAdapterProperty property, size_t *size) {
        switch (property) {
        case DXCoreAdapterProperty::InstanceLuid: return *size = sizeof luid, &luid;
        case DXCoreAdapterProperty::DriverVersion: return *size = sizeof driver, &driver;
        case DXCoreAdapterProperty::DriverDescription: return *size = strlen(name) + 1, name;
        case DXCoreAdapterProperty::IsHardware: return *size = sizeof is_hardware, &is_hardware;
        default: abort();
        }
    }
    HRESULT WINAPI GetPropertySize(DXCoreAdapterProperty property, size_t *size) override {
        find(property, size);
        return S_OK;
    }
    HRESULT WINAPI GetProperty(DXCoreAdapterProperty property, size_t room, void *out) override {
        size_t size;
        const void *value = find(property, &size);
        return room < size ? E_INVALIDARG : (memcpy(out, value, size), S_OK);
    }
    bool WINAPI IsAttributeSupported(REFGUID attribute) override {
        return draws && attribute == DXCORE_ADAPTER_ATTRIBUTE_D3D12_GRAPHICS;
    }
    UNUSED(bool, IsValid)
    UNUSED(bool, IsPropertySupported, DXCoreAdapterProperty)
    UNUSED(bool, IsQueryStateSupported, DXCoreAdapterState)
    UNUSED(HRESULT, QueryState, DXCoreAdapterState, size_t, const void *, size_t, void *)
    UNUSED(bool, IsSetStateSupported, DXCoreAdapterState)
    UNUSED(HRESULT, SetState, DXCoreAdapterState, size_t, const void *, size_t, const void *)
    UNUSED(HRESULT, GetFactory, REFIID, void **)
} adapters[] = {{"Discrete GPU", true, true, {7, 2}}, {"Software", false, false, {8, 0}}, {"Neural Unit", true, false, {9, 3}}};

const void *the_npu = &adapters[2];

struct List : Counted<IDXCoreAdapterList> {
    uint32_t count;

    HRESULT WINAPI GetAdapter(uint32_t index, REFIID iid, void **out) override {
        return index < count ? adapters[index].give(iid, IID_IDXCoreAdapter, out) : E_INVALIDARG;
    }
    uint32_t WINAPI GetAdapterCount() override { return count; }
    UNUSED(bool, IsStale)
    UNUSED(HRESULT, GetFactory, REFIID, void **)
    UNUSED(HRESULT, Sort, uint32_t, const DXCoreAdapterPreference *)
    UNUSED(bool, IsAdapterPreferenceSupported, DXCoreAdapterPreference)
} list;

struct Factory : Counted<IDXCoreAdapterFactory> {
    // On the old Windows the NPU has only the older attribute, and on the new one only the newer.
    HRESULT WINAPI CreateAdapterList(uint32_t count, const GUID *attribute, REFIID iid, void **out) override {
        bool is_older = *attribute == DXCORE_ADAPTER_ATTRIBUTE_D3D12_CORE_COMPUTE;
        if (count != 1 || !(is_older || (*attribute == GENERIC_ML && !is_old_windows))) return E_INVALIDARG;
        list.count = is_older && !is_old_windows ? 2 : 3;
        return list.give(iid, IID_IDXCoreAdapterList, out);
    }
    HRESULT WINAPI GetAdapterByLuid(const LUID &luid, REFIID iid, void **out) override {
        SAY("GetAdapterByLuid");
        for (Adapter &adapter : adapters)
            if (!memcmp(&luid, &adapter.luid, sizeof luid)) return adapter.give(iid, IID_IDXCoreAdapter, out);
        return E_INVALIDARG;
    }
    UNUSED(bool, IsNotificationTypeSupported, DXCoreNotificationType)
    UNUSED(HRESULT, RegisterEventNotification, IUnknown *, DXCoreNotificationType,
           PFN_DXCORE_NOTIFICATION_CALLBACK, void *, uint32_t *)
    UNUSED(HRESULT, UnregisterEventNotification, uint32_t)
} factory;

extern "C" EXPORT DXCoreCreateAdapterFactory(REFIID iid, void **out) {
    return factory.give(iid, IID_IDXCoreAdapterFactory, out);
}
