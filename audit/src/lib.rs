//! Inspection, size, remark and profile reports.
