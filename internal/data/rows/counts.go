package rows

import "math"

// MaxCount is the greatest count that a target may hold. The log density of a greater one
// would keep few digits.
const MaxCount = 1e12

// IsCount reports whether y is a whole number from 0 to [MaxCount].
func IsCount(y float64) bool { return y >= 0 && y <= MaxCount && y == math.Floor(y) }
