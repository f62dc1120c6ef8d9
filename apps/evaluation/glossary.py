"""What the papers' terms mean, in plain words, for pages and terminals alike."""

from lookalike.evaluation import rivals
from lookalike.evaluation.report import Method

MEANINGS: dict[str, str] = {
    # Ways to search by example
    Method.RANDOM: "Pictures in any order: the score to beat.",
    Method.QBSE: "Query by semantic example: compares which classes two pictures seem to show.",
    Method.TTI: "Text-to-image translator: learns from the captions, then looks at the pictures alone.",
    Method.TEXT: "Goes by the captions of the searched pictures, and ignores how they look.",
    Method.EQUATION_9: "RIS exactly as equation 9 of its paper has it.",
    Method.RIS: "Regularised image semantics: QBSE, with each searched picture corrected by its caption.",
    Method.SERVED: "RIS that also knows the labels of the searched pictures, as search on this site does.",
    # Ways to use picks
    rivals.SCROLLING: "Ignores the picks and shows the next page: the score to beat.",
    rivals.VISUAL: "The paper's method, by the colours of the picks alone.",
    rivals.CLASSIC: "The paper's method, by the colours and the content of the picks.",
    rivals.PRINTED: "The same, with the weights as the paper's equation 4 prints them.",
    rivals.MOVED: "Moves the search towards the picks, and away from what was passed over.",
    rivals.ADAPTIVE: "Learns from all picks and all that was passed over. Search uses it by default.",
    "Visual": "Goes by colour and layout alone.",
    "Semantic": "Goes by content alone.",
    "Visual + semantic": "Goes by colour, layout and content.",
    # Ways to join shape and colour
    "Shape alone": "Counts the shapes in small patches of a picture.",
    "Colour alone": "Counts the colours of those patches.",
    "Early fusion": "Joins each patch's shape and colour, and then counts.",
    "Late fusion": "Counts shapes and colours apart, and then joins the counts.",
    "Colour attention": "Counts shapes, giving more weight to patches in a class's typical colours.",
    "Portmanteau": "Counts the pairs of a shape and a colour that best tell the classes apart.",
    # Measures
    "Training and test": "The methods learn from the training pictures, and are scored on the test pictures.",
    "Class": "The pictures that share a label.",
    "Query": "A test picture that is searched with. A result is right if it shares a label with it.",
    "Database": "The pictures that are searched. A classifier has said which classes each seems to show.",
    "Precision": "The share of the results so far that are right.",
    "Recall": "The share of all the right pictures that have come up so far. A higher curve is better.",
    "Average precision": "Precision at each right result, averaged. It is 1 if they all come first.",
    "mAP": "Mean average precision: how early the right pictures come, from 0 to 1. Higher is better.",
    "Per query, per class": "Whether each query counts equally in that mean, or each class does.",
    "Range": "Where the figure would fall 95 times in 100, with other queries like these.",
    "Accuracy": "The share of test pictures that are given the right class.",
    "Round": "One page of pictures, and the picks made on it.",
    "Target": "The picture that the searcher has in mind. It is found once a page shows it.",
    "Median rounds": "How many rounds it takes until half of the targets are found. Fewer is better.",
    "Noise": "How unsure the simulated searcher's eye is. At 0 it always picks the closest pictures.",
    "Settings": (
        "What did best on the training pictures. C is how closely the classifier fits them. "
        "Shape weight and α balance shape against colour, and γ is how much colour steers attention."
    ),
}
