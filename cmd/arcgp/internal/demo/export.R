# Writes the demo's tables from Debian's r-cran-modeldata and r-cran-kernlab.
# Run it in this folder: Rscript export.R

export <- function(table, name) {
  set.seed(1)
  test <- sample(nrow(table), round(nrow(table) / 10))
  write.csv(table[-test, ], gzfile(paste0(name, "-train.csv.gz"), compression = 9), row.names = FALSE, quote = FALSE)
  write.csv(table[test, ], gzfile(paste0(name, "-test.csv.gz"), compression = 9), row.names = FALSE, quote = FALSE)
}

data(concrete, package = "modeldata")
export(as.data.frame(concrete), "concrete")

data(spam, package = "kernlab")
export(spam, "spam")
