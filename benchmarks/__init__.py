"""Speed, measured side by side with what each target is stated against."""
