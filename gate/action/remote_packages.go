package action

// A PackageManager is one whose registries a line may download from.
type PackageManager string

// The package managers that the proxy serves.
const (
	NPM       PackageManager = "npm"
	PNPM      PackageManager = "pnpm"
	Yarn      PackageManager = "yarn"
	Bun       PackageManager = "bun"
	Pip       PackageManager = "pip"
	UV        PackageManager = "uv"
	Cargo     PackageManager = "cargo"
	GoModules PackageManager = "go"
)

func (m PackageManager) String() string { return "download " + string(m) + " packages" }
