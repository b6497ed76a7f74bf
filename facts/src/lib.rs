//! Whole-program analysis, and the plan of clones, layouts and lanes.
