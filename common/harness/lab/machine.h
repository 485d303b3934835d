// What this machine has and allows.
#pragma once

#include <cstddef>
#include <string>

#include "harness/lab/lab_spec.h"
#include "harness/result/result.h"

namespace course {

// Selects the device and proves that a kernel runs on it. Throws Stop.
Machine open_device(int device, Probe probe);

// The least of free RAM and what this process's cgroups still allow. Tests pass another `root`.
std::size_t available_host_bytes(const std::string& root = "");
std::size_t free_device_bytes();

// Each is "" when the thing is possible.
std::string why_no_managed_memory(int device);
std::string why_no_prefetch(int device);
std::string why_no_oversubscription(int device, std::size_t managed_bytes);

}  // namespace course
