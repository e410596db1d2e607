"""Gin rummy. docs/gin.md gives the rules as played."""
