"""Query by semantic example, and its regularisation by captions (RIS and TTI)."""
