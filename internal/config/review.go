package config

// Review is the operator's part of the review settings.
type Review struct{}

func defaultReview() Review { return Review{} }

func (Review) validate() error { return nil }

// ProjectReview is a project's part of the review settings.
type ProjectReview struct{}

func defaultProjectReview() ProjectReview { return ProjectReview{} }

func (ProjectReview) validate() error { return nil }
