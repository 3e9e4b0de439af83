# Print the best time of an R learner's fit, and the leaves of its tree.
# Usage: Rscript fit.R LEARNER TABLE.arff WARM_UP_ROWS REPEATS LONG_SECONDS
#        Rscript fit.R versions

args <- commandArgs(trailingOnly = TRUE)

if (args[1] == "versions") {
  cat(sprintf("R %s\n", getRversion()))
  for (package in c("C50", "rpart")) {
    if (nzchar(system.file(package = package))) {
      cat(sprintf("%s %s\n", package, packageVersion(package)))
    }
  }
  quit()
}

package <- if (args[1] == "c50") "C50" else "rpart"
if (!requireNamespace(package, quietly = TRUE)) {
  cat("no R package", package)
  quit(status = 3)
}

fit <- switch(args[1],
  "c50" = function(data) C50::C5.0(data[-ncol(data)], data$label),
  # Hornbeam computes no surrogates or competitors, so rpart is spared them too.
  "rpart-cv" = function(data) {
    rpart::rpart(label ~ ., data,
      method = "class", cp = 0, minsplit = 5, minbucket = 2, xval = 10,
      maxsurrogate = 0, maxcompete = 0
    )
  },
  # With no surrogates a row stops at its first gap, which spares rpart most of such a table.
  "rpart-surrogates" = function(data) {
    rpart::rpart(label ~ ., data,
      method = "class", cp = 0, minsplit = 5, minbucket = 2, xval = 10, maxcompete = 0
    )
  },
  "rpart-defaults" = function(data) rpart::rpart(label ~ ., data, method = "class", xval = 10)
)

count_leaves <- function(model) {
  if (package == "C50") return(model$size)
  # Count the tree that cross-validation picks, as that is the one Hornbeam returns.
  model$cptable[which.min(model$cptable[, "xerror"]), "nsplit"] + 1
}

# Without its "@" lines, the ARFF file is a CSV file.
data <- read.csv(args[2],
  header = FALSE, comment.char = "@", na.strings = "?", stringsAsFactors = TRUE
)
names(data)[ncol(data)] <- "label"

set.seed(0)
# rpart fails on rows of only one class.
invisible(try(fit(head(data, as.integer(args[3]))), silent = TRUE))
best <- Inf
for (run in seq_len(as.integer(args[4]))) {
  best <- min(best, system.time(model <- fit(data))[["elapsed"]])
  if (best > as.numeric(args[5])) break
}
cat(sprintf("%f %d\n", best, as.integer(count_leaves(model))))
