package paths

import "path/filepath"

// gpuPatterns match the devices of graphics cards and compute accelerators on Linux, WSL's included.
var gpuPatterns = []string{"/dev/nvidia*", "/dev/dri", "/dev/kfd", "/dev/accel", "/dev/dxg"}

// GPUs returns this machine's devices for graphics cards and compute accelerators.
func GPUs() []string {
	var devices []string
	for _, pattern := range gpuPatterns {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		devices = append(devices, found...)
	}
	return devices
}
