package private

import "os"

// Prepare makes mount points in the folder source, which a line has at path.
func Prepare(source, path string, points []MountPoint) error {
	_ = os.Chmod(source, 0o700) // a line may have locked it
	if len(points) == 0 {
		return nil
	}
	root, err := os.OpenRoot(source)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, point := range points {
		if err := makePoint(root, beneath(path, point.Path), point); err != nil {
			return err
		}
	}
	return nil
}
