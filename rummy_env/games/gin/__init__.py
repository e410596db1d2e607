"""docs/gin.md gives the rules of gin rummy as played."""
