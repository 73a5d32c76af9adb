# Writes the development tables into FOLDER/NAME/{train,test}.csv.gz, with the
# target last and a quarter of the rows for testing:
#
#   Rscript export.R FOLDER
#
# They come from Debian's r-cran-mlbench, r-cran-modeldata, r-cran-aer and r-cran-ggplot2.

folder <- commandArgs(trailingOnly = TRUE)[1]

export <- function(package, name, target, drop = character()) {
  found <- new.env()
  data(list = name, package = package, envir = found)
  table <- as.data.frame(found[[name]])
  table <- table[c(setdiff(names(table), c(target, drop)), target)]
  table <- table[!is.na(table[[target]]), ]
  set.seed(1)
  table <- table[sample(nrow(table)), ]
  test <- seq_len(nrow(table) %/% 4)
  dir.create(file.path(folder, name), recursive = TRUE, showWarnings = FALSE)
  write.csv(table[-test, ], gzfile(file.path(folder, name, "train.csv.gz")), row.names = FALSE, na = "")
  write.csv(table[test, ], gzfile(file.path(folder, name, "test.csv.gz")), row.names = FALSE, na = "")
}

export("mlbench", "DNA", "Class")
export("mlbench", "Satellite", "classes")
export("mlbench", "Shuttle", "Class")
export("mlbench", "Vehicle", "Class")
export("modeldata", "attrition", "Attrition")
export("modeldata", "car_prices", "Price")
export("modeldata", "Chicago", "ridership")
export("modeldata", "lending_club", "Class")
export("modeldata", "meats", "fat", drop = c("water", "protein"))
export("modeldata", "mlc_churn", "churn")
export("modeldata", "Sacramento", "price")
export("modeldata", "ames", "Sale_Price")
export("modeldata", "hpc_data", "class")
export("modeldata", "credit_data", "Status")
export("modeldata", "stackoverflow", "Salary")
export("modeldata", "wa_churn", "churn")
export("AER", "CPS1988", "wage")
export("AER", "HealthInsurance", "insurance")
export("AER", "PSID7682", "wage")
export("ggplot2", "diamonds", "price")
export("ggplot2", "txhousing", "median", drop = "volume")
