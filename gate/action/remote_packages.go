package action

// A PackageManager is one whose registries a line may download from, as "npm" is.
type PackageManager string

func (m PackageManager) String() string { return "download " + string(m) + " packages" }
