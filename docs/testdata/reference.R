# Records what the gstat calls of translate.md predict. Run it in this folder, after reference.py.
library(sp)
library(gstat)

rows <- read.csv("rows.csv")
points <- read.csv("points.csv")
coordinates(rows) <- ~ x1 + x2
coordinates(points) <- ~ x1 + x2

page <- readLines("../translate.md")
calls <- regmatches(page, regexpr("krige\\([^`]*", page))
results <- lapply(calls, function(call) {
  kriged <- eval(parse(text = call))
  data.frame(call, mean = signif(kriged$var1.pred, 12), sd = signif(sqrt(kriged$var1.var), 12))
})
write.csv(do.call(rbind, results), "gstat.csv", row.names = FALSE)
