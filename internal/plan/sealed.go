package plan

// Encoded is a relation that only the engine which made it can read. That engine embeds it in a type of its own.
type Encoded struct{ Node }

// These methods close the set of relations, so that the linter can check a switch over them.

func (*Aggregate) isRelation()     {}
func (*As) isRelation()            {}
func (*Conform) isRelation()       {}
func (*Correlation) isRelation()   {}
func (*Covariance) isRelation()    {}
func (*Crosstab) isRelation()      {}
func (*Deduplicate) isRelation()   {}
func (*Drop) isRelation()          {}
func (*DropNull) isRelation()      {}
func (*Encoded) isRelation()       {}
func (*Failed) isRelation()        {}
func (*FillNull) isRelation()      {}
func (*Filter) isRelation()        {}
func (*FrequentItems) isRelation() {}
func (*Hint) isRelation()          {}
func (*InStatement) isRelation()   {}
func (*Join) isRelation()          {}
func (*LateralView) isRelation()   {}
func (*Limit) isRelation()         {}
func (*Local) isRelation()         {}
func (*OneRow) isRelation()        {}
func (*Pivot) isRelation()         {}
func (*Project) isRelation()       {}
func (*Quantiles) isRelation()     {}
func (*Range) isRelation()         {}
func (*Read) isRelation()          {}
func (*Rename) isRelation()        {}
func (*Repartition) isRelation()   {}
func (*Replace) isRelation()       {}
func (*SQL) isRelation()           {}
func (*Sample) isRelation()        {}
func (*SampleBy) isRelation()      {}
func (*Select) isRelation()        {}
func (*SetOp) isRelation()         {}
func (*Sort) isRelation()          {}
func (*Summary) isRelation()       {}
func (*Table) isRelation()         {}
func (*TableFunc) isRelation()     {}
func (*Tail) isRelation()          {}
func (*ToDF) isRelation()          {}
func (*Transform) isRelation()     {}
func (*Overview) isRelation()      {}
func (*Transpose) isRelation()     {}
func (*Unpivot) isRelation()       {}
func (*Values) isRelation()        {}
func (*With) isRelation()          {}
func (*WithColumns) isRelation()   {}
func (*WithViews) isRelation()     {}
